import numpy as np

from widefold import Data, Scorer, Screen
from widefold.numerics import column_blocks, eigenpairs, unit_columns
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
    title = "the F statistic after damping shared variation"
    responses = ("classes", "numeric", "survival")

    def prepare(self, data: Data) -> Scorer:
        x = unit_columns(data.x)
        values, vectors = eigenpairs(x @ x.T, max(x.shape) * np.finfo(float).eps)
        if values.size:
            damping = (vectors / np.sqrt(np.maximum(values, np.median(values)))) @ vectors.T
            for columns in column_blocks(x.shape):
                x[:, columns] = damping @ x[:, columns]
        return AnovaF().prepare(data.with_matrix(x, data.features))
