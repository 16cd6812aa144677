import numpy as np

from widefold import Data, Scorer, Screen
from widefold_plugins.moments import unit_columns
from widefold_plugins.screen.f import AnovaF


class Whitened(Screen):
    """The F statistic once the variation that many features share is damped.

    Hidden factors, such as cell mix or an unrecorded batch, add noise to every feature and make whole
    groups of them look promising by chance. This screen shrinks each principal component that is
    larger than the median one down to that size, without reading the labels, and then takes F. Where
    there are no such factors it ranks much as screen.f does. The formula is our own, and its scores
    have no F distribution.
    """

    name = "screen.whitened"

    def prepare(self, data: Data) -> Scorer:
        x = unit_columns(data.x)
        values, vectors = np.linalg.eigh(x @ x.T)
        real = values > values[-1] * max(x.shape) * np.finfo(float).eps
        if real.any():
            values, vectors = values[real], vectors[:, real]
            damping = (vectors / np.sqrt(np.maximum(values, np.median(values)))) @ vectors.T
            for columns in data.slabs():
                x[:, columns] = damping @ x[:, columns]
        return AnovaF().prepare(data.with_matrix(x, data.features))
