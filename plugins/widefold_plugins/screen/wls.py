import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.moments import unit_columns
from widefold_plugins.screen.contrasts import class_contrasts


class WeightedLeverage(Screen):
    """The weighted leverage score, which judges each feature in the light of all the others.

    Use it when features share hidden factors that have nothing to do with the response. It sees only
    differences in means, and heavy tails mislead it.
    """

    name = "screen.wls"
    citation = "Zhong, Liu and Zeng (2023), Journal of the American Statistical Association 118:135"

    def prepare(self, data: Data) -> Scorer:
        unit = unit_columns(data.x)
        values, vectors = np.linalg.eigh(unit @ unit.T)
        kept = values > values[-1] * max(unit.shape) * np.finfo(float).eps
        whitening = (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T

        def score(labels: Labels) -> Matrix:
            contrasts = class_contrasts(labels) @ whitening
            loadings = (contrasts.reshape(-1, len(unit)) @ unit).reshape(*contrasts.shape[:2], -1)
            return np.einsum("vcj,vcj->vj", loadings, loadings)

        return score
