"""The principal components of a training set, found in the smaller of its samples and its features."""

from functools import cached_property

import numpy as np

from widefold import Fold, Matrix
from widefold.numerics import column_means, eigenpairs

SMALLEST_VARIANCE_SHARE = 1e-12


class Components:
    """A ridge on their scores is a ridge on the features, so one decomposition serves every label vector."""

    def __init__(self, fold: Fold) -> None:
        self._fold, (samples, features) = fold, fold.train.shape
        self._is_wide = features > samples
        products = fold.gram[:samples] if self._is_wide else self.centred[:samples].T @ self.centred[:samples]
        self.variances, self._vectors = eigenpairs(products, SMALLEST_VARIANCE_SHARE)
        """The training scores' sums of squares."""
        if self._is_wide:
            self._vectors = self._vectors / np.sqrt(self.variances)
        self.scores, self.held_out = np.split(
            (fold.gram if self._is_wide else self.centred) @ self._vectors, [samples]
        )

    @cached_property
    def centred(self) -> Matrix:
        """The training samples and then the held-out ones, less the training mean."""
        centred = np.concatenate([self._fold.train.x, self._fold.held_out.x])
        centred -= column_means(self._fold.train.x)
        return centred

    def weights(self, coordinates: Matrix) -> Matrix:
        """On the features, from rows of weights on the components."""
        on_vectors = coordinates @ self._vectors.T
        return on_vectors @ self.centred[: len(self.scores)] if self._is_wide else on_vectors

    def coordinates(self, directions: Matrix) -> Matrix:
        """On the components, from rows over the features."""
        return (
            directions @ self.centred[: len(self.scores)].T if self._is_wide else directions
        ) @ self._vectors
