"""Ridge discriminant functions on all of a fold's features, for a stack of label vectors.

The scatter within classes is the total less that of the class means, so the total's components, which need
no labels, leave only a system as large as the number of classes.
"""

import numpy as np

from widefold import Labels, Matrix
from widefold_plugins.solvers.components import Components
from widefold_plugins.solvers.nested_ridge import LEAST_WITHIN_SHARE, MOST_SHRUNKEN, WEAKEST_SHARE

TINY = np.finfo(float).tiny


class Discriminants:
    """Every array has the label vectors on its first axis, and the classes on its second."""

    def __init__(
        self, components: Components, labels: Labels, width: int, ridge: float, shrinkage: float
    ) -> None:
        self._components, member = components, labels.one_hot()
        sizes, self._freedom = member.sum(axis=2, keepdims=True), max(member.shape[2] - member.shape[1], 1)
        averaging = member / sizes
        # In the components' coordinates, and scaled so that their scatter is the one between classes.
        between = _times(averaging, components.scores) * np.sqrt(sizes)
        total = components.variances.sum()
        within = np.maximum(
            total - np.square(between).sum(axis=(1, 2), keepdims=True), LEAST_WITHIN_SHARE * total
        )
        self._added = ridge * np.where(within > 0, within, 1) / max(width, 1)
        inverse = 1 / (components.variances + self._added)
        damped = between * inverse
        correction = np.linalg.inv(np.eye(member.shape[1]) - damped @ between.mT)

        means, kept = between / np.sqrt(sizes), np.ones(1)
        self._outside: Matrix | None = None
        """The part of the shrunken means that the training samples do not span."""
        if shrinkage and 0 < width <= MOST_SHRUNKEN:
            shrunken, kept = _shrunken(components.centred[: member.shape[2]], averaging, sizes, shrinkage)
            means = components.coordinates(shrunken.reshape(-1, width)).reshape(between.shape)
            self._outside = shrunken - self._on_features(means)
        self._inside = means * inverse + means @ damped.mT @ correction @ damped
        squared = (self._inside * means).sum(axis=2)
        if self._outside is not None:
            squared += (np.square(self._outside) / self._added).sum(axis=2)
        trace = inverse.sum(axis=2) + np.linalg.trace(correction @ damped @ damped.mT)[:, None]
        fitted = len(components.variances) - self._added[:, 0] * trace
        # A new sample's expected squared length: that of a training sample, were it left out.
        noise = fitted / (1 - fitted / self._freedom) * kept**2
        self.intercepts = (noise / sizes[..., 0] - self._freedom * squared) / 2

    def weights(self) -> Matrix:
        outside = 0 if self._outside is None else self._outside / self._added
        return self._freedom * (self._on_features(self._inside) + outside)

    def held_out_scores(self) -> Matrix:
        """Vectors by held-out samples by classes."""
        scores = _times(self._inside, self._components.held_out.T)
        if self._outside is not None:
            scores += (
                _times(self._outside, self._components.centred[len(self._components.scores) :].T)
                / self._added
            )
        return (self._freedom * scores + self.intercepts[..., None]).mT

    def _on_features(self, rows: Matrix) -> Matrix:
        count = rows.shape[0] * rows.shape[1]
        return self._components.weights(rows.reshape(count, rows.shape[2])).reshape(*rows.shape[:2], -1)


def _times(stack: Matrix, matrix: Matrix) -> Matrix:
    """As one matrix product."""
    return np.tensordot(stack, matrix, 1)


def _shrunken(x: Matrix, averaging: Matrix, sizes: Matrix, shrinkage: float) -> tuple[Matrix, Matrix]:
    """The class means after shrinking, and the mean share of each that is kept."""
    means, squares = _times(averaging, x), np.square(x).sum(axis=0)
    within = (squares - (sizes * means**2).sum(axis=1, keepdims=True)).clip(0) + LEAST_WITHIN_SHARE * squares
    evidence = means**2 / (1 / sizes - 1 / len(x)) / within
    bar = shrinkage * np.quantile(evidence.max(axis=1), WEAKEST_SHARE, axis=1)[:, None, None]
    kept = 1 - bar / np.maximum(evidence, bar).clip(TINY)
    return means * kept, kept.mean(axis=2)
