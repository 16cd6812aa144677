"""The samples in a basis of their own span, where a PCA costs nothing for each feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from widefold import Matrix, Vector, kernel
from widefold.numerics import centred_gram, column_blocks, column_means, eigenpairs, reciprocal

SMALLEST_EIGENVALUE = 1e-10


@dataclass(frozen=True)
class SampleSpace:
    """Distances and angles are those of the full matrix.

    Distant samples are drawn in while the basis is found, and kept out of the origin, so that
    rounding loses nothing of the others however wild one value is.
    """

    x: Matrix
    origin: Vector
    origin_weights: Vector
    """The origin as an average of the samples, or zeros if it is not one."""
    points: Matrix
    """Samples by dimensions. Where the features themselves are a basis, they are kept."""
    shrink: Vector
    """The factor by which each sample was drawn in."""
    inverse: Matrix
    """The inverse of the drawn-in points' cross-product."""

    @classmethod
    def of(cls, x: Matrix, origin: Vector | None = None) -> Self:
        weights = np.zeros(len(x))
        if origin is None:
            distances = squared_distances(x, column_means(x))
            inner = distances <= np.median(distances)
            origin, weights = column_means(x[inner]), inner / inner.sum()
        radii = np.sqrt(squared_distances(x, origin))
        shrink = reciprocal(np.maximum(radii, np.median(radii)))
        points, inverse = (_wide if x.shape[1] >= len(x) else _tall)(x, origin, shrink)
        return cls(x, origin, weights, points, shrink, inverse)

    @property
    def rank(self) -> int:
        return self.points.shape[1]

    @property
    def keeps_features(self) -> bool:
        return self.rank == self.x.shape[1] < len(self.x)

    def coefficients(self, vectors: Matrix) -> Matrix:
        """Each column of `vectors` as a sum of the samples."""
        of_offsets = self.points @ (self.inverse @ vectors) * self.shrink[:, None] ** 2
        return of_offsets - np.outer(self.origin_weights, of_offsets.sum(axis=0))

    def in_features(self, vectors: Matrix) -> Matrix:
        """Each column of `vectors` as a row with a value for each feature."""
        if self.keeps_features:
            return vectors.T.copy()
        coefficients = self.coefficients(vectors).T
        return np.hstack(
            [coefficients @ (self.x[:, run] - self.origin[run]) for run in column_blocks(self.x.shape)]
        )


def _wide(x: Matrix, origin: Vector, shrink: Vector) -> tuple[Matrix, Matrix]:
    values, vectors = eigenpairs(centred_gram(x, origin) * shrink * shrink[:, None], SMALLEST_EIGENVALUE)
    return vectors * np.sqrt(values) * reciprocal(shrink)[:, None], np.diag(1 / values)


def _tall(x: Matrix, origin: Vector, shrink: Vector) -> tuple[Matrix, Matrix]:
    points = x - origin
    points *= shrink[:, None]
    values, vectors = eigenpairs(points.T @ points, SMALLEST_EIGENVALUE)
    np.subtract(x, origin, out=points)
    if len(values) == x.shape[1]:
        return points, vectors / values @ vectors.T
    return points @ vectors, np.diag(1 / values)


def leading_axes(offsets: Matrix, count: int) -> Matrix:
    """The leading right singular vectors, as columns."""
    width = offsets.shape[1]
    return scipy.linalg.eigh(offsets.T @ offsets, subset_by_index=(width - count, width - 1))[1][:, ::-1]


@kernel
def squared_distances(x: Matrix, centre: Vector) -> Vector:
    distances = np.empty(len(x))
    for i in range(len(x)):
        row, total = x[i], 0.0
        for j in range(len(row)):
            total += (row[j] - centre[j]) ** 2
        distances[i] = total
    return distances
