import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold.numerics import column_blocks
from widefold_plugins.solvers.screening.centred import Centred
from widefold_plugins.solvers.screening.sorting import padded
from widefold_plugins.solvers.screening.sweep import sweep


class Sirs(Screen):
    """Sure independent ranking and screening, which reads only the order of a numeric response.

    Use it when the response is skewed or has outliers. It sees a feature whose mean changes along the
    response, whatever the shape of the change. Outliers in the features mislead it. Samples with equal
    responses count as neither below nor above each other.
    """

    name = "screen.sirs"
    title = "sure independent ranking and screening"
    separable = True
    citation = "Zhu, Li, Li and Zhu (2011), Journal of the American Statistical Association 106:1464"
    responses = ("numeric", "survival")

    def prepare(self, data: Data) -> Scorer:
        centred, n = Centred(data), len(data.x)

        def score(labels: Labels) -> Matrix:
            order, weights = padded(len(labels), n), padded(len(labels), n, float)
            numbers = labels.numbers()
            assert numbers is not None
            order[:, :n] = numbers.argsort(axis=1)
            for y, weight in zip(numbers, weights, strict=True):
                # The sum over the lowest r responses counts once for each sample with just r below it.
                weight[: n - 1] = np.bincount(np.sort(y).searchsorted(y), minlength=n)[1:] / n**2
            scores = np.empty((len(labels), len(data.features)))
            for columns in column_blocks(data.shape):
                scores[:, columns] = sweep(order, weights, centred.values(columns), power=2)
            return scores

        return score
