import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.solvers.screening.centred import Centred


class CoxScore(Screen):
    """The score test of each feature's own Cox model, as a chi-squared statistic.

    It is the feature's product with the martingale residuals, squared and divided by its variance
    under permutation, so a feature that orders the deaths perfectly still gets a finite score. With
    covariates, the residuals are those of their model. Ties follow Efron's rule.
    """

    name = "screen.cox"
    title = "the Cox score statistic"
    citation = "Cox (1972), Journal of the Royal Statistical Society B 34:187"
    responses = ("survival",)
    separable = True

    def prepare(self, data: Data) -> Scorer:
        centred = Centred(data)

        def score(labels: Labels) -> Matrix:
            shares = centred.squared_lengths(labels.contrasts())
            return np.multiply(shares, len(data.samples) - 1, out=shares)

        return score
