import math
from functools import reduce
from operator import iadd

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.solvers.screening.cdf_gaps import largest_gaps
from widefold_plugins.solvers.screening.sorting import order_and_run_lengths

FEWEST_SLICES = 3
# Distinct fractions of class sizes differ by far more than this, and equal ones should tie.
DECIMALS = 13


class Kolmogorov(Screen):
    """The Kolmogorov filter: the largest gap between two classes' distribution functions.

    It uses ranks alone and sees any kind of difference. With small classes its scores are coarse and
    tie often, and with many classes it is weak. A numeric response gets the fused filter: the sum of
    the scores for 3, 4, ... up to log n slices of the response.
    """

    name = "screen.kolmogorov"
    title = "the Kolmogorov filter"
    separable = True
    citation = "Mai and Zou (2013), Biometrika 100:229; (2015), Annals of Statistics 43:1471"
    responses = ("classes", "numeric", "survival")

    def prepare(self, data: Data) -> Scorer:
        order, run_lengths = order_and_run_lengths(data)
        counts = range(FEWEST_SLICES, max(math.ceil(math.log(len(data.samples))), FEWEST_SLICES) + 1)

        def score(labels: Labels) -> Matrix:
            scores = reduce(
                iadd, (largest_gaps(order, run_lengths, sliced) for sliced in labels.slicings(counts))
            )
            return scores.round(DECIMALS, out=scores)

        return score
