import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold.numerics import column_blocks, eigenpairs, reciprocal, unit_columns
from widefold_plugins.solvers.screening.centred import Centred, f_statistics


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
        is_wide = x.shape[1] > len(x)
        values, vectors = eigenpairs(x @ x.T if is_wide else x.T @ x, max(x.shape) * np.finfo(float).eps)
        large = values > (np.median(values) if values.size else 0)
        directions = vectors[:, large] if is_wide else x @ vectors[:, large] / np.sqrt(values[large])
        kept = np.sqrt(np.median(values) / values[large]) if large.any() else values[large]
        # The contrasts are damped in place of the features, of which only the lengths are then needed.
        taken = np.ascontiguousarray((directions * np.sqrt(1 - kept**2)).T)
        lost = np.concatenate(
            [np.square(taken @ x[:, columns]).sum(axis=0) for columns in column_blocks(x.shape)]
        )
        centred = Centred(data)
        centred.factor = centred.factor * reciprocal(np.sqrt((1 - lost).clip(0)))

        def score(labels: Labels) -> Matrix:
            contrasts = labels.contrasts()
            damped = contrasts - np.tensordot(
                np.tensordot(contrasts, directions, 1) * (1 - kept), directions.T, 1
            )
            return f_statistics(centred, damped)

        return score
