"""What a predictor is scored on: a fold, and the sets of its features to use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Mask, Matrix
from widefold.numerics.gram import centred_gram
from widefold.numerics.moments import centred_transpose, column_means

# Laying out the whole fold by feature pays once signatures read more than this share of it.
SHARE_WORTH_TRANSPOSING = 1 / 8


@dataclass(frozen=True, eq=False)
class Fold:
    """Training samples, and the samples to predict from them."""

    train: Data
    held_out: Data

    @classmethod
    def holding_none_out(cls, data: Data) -> Self:
        return cls(data, data.rows(np.arange(0)))

    def columns(self, columns: Indices) -> "Fold":
        return Fold(self.train.columns(columns), self.held_out.columns(columns))

    @cached_property
    def by_feature(self) -> Matrix:
        """Features by samples, the training ones first, centred on their mean."""
        train, held_out = self.train.x, self.held_out.x
        return centred_transpose(train, held_out, column_means(train))

    @cached_property
    def gram(self) -> Matrix:
        """The inner products of every sample, the training ones first, with the training samples."""
        return centred_gram(self.train.x, column_means(self.train.x), self.held_out.x)


@dataclass(frozen=True, eq=False)
class Signatures:
    """Nested sets of a fold's features, for each vector of a stack of labels."""

    order: Indices
    """Vectors by features, best first."""
    sizes: Indices
    """Vectors by signatures: how many of the first features each takes. Zero means not wanted."""
    whole: bool = False
    """Whether every vector has one signature, of all the features in the fold's own order."""

    @classmethod
    def of_all(cls, vector_count: int, feature_count: int) -> Self:
        order = np.broadcast_to(np.arange(feature_count), (vector_count, feature_count))
        return cls(order, np.full((vector_count, 1), feature_count), whole=True)

    def only(self, wanted: Mask) -> Self:
        """Without the others, unless these are whole."""
        return self if self.whole else replace(self, sizes=self.sizes * wanted)

    def laid_out(self, fold: Fold) -> tuple[Matrix, Self]:
        """A `Fold.by_feature` that has all their features, and the signatures as rows of it."""
        if self.order.size >= SHARE_WORTH_TRANSPOSING * len(fold.train.features):
            return fold.by_feature, self
        used, positions = np.unique(self.order, return_inverse=True)
        return fold.columns(used).by_feature, replace(self, order=positions.reshape(self.order.shape))

    def each(self, fold: Fold) -> Iterator[tuple[Indices, int, Fold]]:
        """Each distinct set of features that is wanted: its vectors, its signature, and the fold on it."""
        if self.whole:
            yield np.arange(len(self.sizes)), 0, fold
            return
        for vector, signature in np.argwhere(self.sizes):
            yield np.array([vector]), signature, fold.columns(self.columns(vector, signature))

    def columns(self, vector: int, signature: int) -> Indices:
        return self.order[vector, : self.sizes[vector, signature]]
