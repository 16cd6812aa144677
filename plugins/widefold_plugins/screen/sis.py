import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.solvers.screening.centred import Centred


class Sis(Screen):
    """Sure independence screening: the size of each feature's correlation with the response.

    Use it for a numeric response that features raise or lower in a straight line. Outliers mislead it,
    and it misses curves that turn back: screen.dc finds those. For classes it ranks as screen.f does;
    with more than two, the score is the share of the variance that lies between them.
    """

    name = "screen.sis"
    title = "sure independence screening"
    separable = True
    citation = "Fan and Lv (2008), Journal of the Royal Statistical Society B 70:849"
    responses = ("classes", "numeric", "survival")

    def prepare(self, data: Data) -> Scorer:
        centred = Centred(data)

        def score(labels: Labels) -> Matrix:
            shares = centred.squared_lengths(contrasts := labels.contrasts())
            return shares if contrasts.shape[1] > 1 else np.sqrt(shares, out=shares)

        return score
