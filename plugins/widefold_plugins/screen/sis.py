import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold.numerics import reciprocal
from widefold_plugins.screen.contrasts import class_contrasts
from widefold_plugins.solvers.screening.centred import Centred


class Sis(Screen):
    """Sure independence screening: the size of each feature's correlation with the response.

    Use it for a numeric response that features raise or lower in a straight line. Outliers mislead it,
    and it misses curves that turn back: screen.dc finds those. For classes it ranks as screen.f does;
    with more than two, the score is the share of the variance that lies between them.
    """

    name = "screen.sis"
    separable = True
    citation = "Fan and Lv (2008), Journal of the Royal Statistical Society B 70:849"
    responses = ("classes", "numeric")

    def prepare(self, data: Data) -> Scorer:
        centred = Centred(data)

        def score(labels: Labels) -> Matrix:
            shares = centred.squared_lengths(_contrasts(labels))
            return shares if len(labels.classes) > 2 else np.sqrt(shares, out=shares)

        return score


def _contrasts(labels: Labels) -> Matrix:
    if labels.classes:
        return class_contrasts(labels)
    y = labels.values - labels.values[:, :1]
    y -= y.mean(axis=1, keepdims=True)
    return (y * reciprocal(np.linalg.norm(y, axis=1, keepdims=True)))[:, None]
