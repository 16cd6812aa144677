import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.solvers.screening.centred import Centred


class PairwiseSis(Screen):
    """Pairwise sure independence screening: the largest gap between two class means.

    Use it for many classes with near-normal noise, where a feature may mark just one of them. Outliers
    and tiny classes dominate it: screen.emv resists outliers.
    """

    name = "screen.psis"
    title = "pairwise sure independence screening"
    separable = True
    citation = "Pan, Wang and Li (2016), Journal of the American Statistical Association 111:169"

    scaled: bool = True
    """Measure the gap in the feature's standard deviations. Otherwise scores depend on its units."""

    def prepare(self, data: Data) -> Scorer:
        centred = Centred(data, self.scaled)
        factor = centred.factor * (np.sqrt(len(data.x)) if self.scaled else 1)

        def score(labels: Labels) -> Matrix:
            member, scores = labels.one_hot(), np.empty((len(labels), len(data.features)))
            averaging = member / member.sum(axis=2, keepdims=True).clip(1)
            for columns, means in centred.projections(averaging - averaging.mean(axis=2, keepdims=True)):
                np.multiply(np.ptp(means, axis=1), factor[columns], out=scores[:, columns])
            return scores

        return score
