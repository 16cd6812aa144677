"""The matrix as the linear screens see it: centred and scaled, as a rule without being copied."""

from collections.abc import Iterator

import numpy as np

from widefold import Data, Matrix, Vector, kernel
from widefold.numerics import column_blocks, means_and_squares, reciprocal, rescaled

# In standard deviations. A contrast cancels a mean of this size with the loss of three digits.
HARMLESS_MEAN = 1e3
# With fewer contrasts than this, it is the block of the matrix that fills the cache.
FEWEST_ROWS = 8
# Rounding leaves about this share of the variance unexplained when the classes explain all of it.
LEAST_UNEXPLAINED = 1e-14


class Centred:
    def __init__(self, data: Data, scaled: bool = True) -> None:
        """`scaled` gives each feature length one. A constant feature becomes zero."""
        self.data = data
        self.centre, squares = means_and_squares(data.x)
        to_unit = reciprocal(np.sqrt(squares))
        self.factor = to_unit if scaled else np.sign(squares)
        self.far_from_zero = np.abs(self.centre) * to_unit * np.sqrt(len(data.x)) > HARMLESS_MEAN

    def values(self, columns: slice = slice(None)) -> Matrix:
        return rescaled(self.data.x, self.centre, self.factor, columns)

    def projections(self, contrasts: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """Vectors by contrasts by samples give, for each block, vectors by contrasts by features.

        Each contrast must sum to zero. The projections are still to be multiplied by `factor`.
        """
        rows = contrasts.reshape(-1, len(self.data.x))
        for columns in column_blocks((max(len(rows), FEWEST_ROWS), len(self.centre))):
            block = self.data.x[:, columns]
            if self.far_from_zero[columns].any():
                block = block - self.centre[columns]
            yield columns, (rows @ block).reshape(*contrasts.shape[:2], -1)

    def squared_lengths(self, contrasts: Matrix) -> Matrix:
        """For each vector and feature, the sum of the squared projections on the vector's contrasts."""
        squares = np.empty((len(contrasts), len(self.centre)))
        for columns, projections in self.projections(contrasts):
            _add_squares(projections, self.factor[columns], columns.start, squares)
        return squares


@kernel
def _add_squares(projections: Matrix, factor: Vector, first: int, squares: Matrix) -> None:
    for vector in range(len(squares)):
        target = squares[vector, first : first + len(factor)]
        target[:] = 0
        for contrast in range(projections.shape[1]):
            for j in range(len(factor)):
                target[j] += (projections[vector, contrast, j] * factor[j]) ** 2


def f_statistics(centred: Centred, contrasts: Matrix) -> Matrix:
    scores, between = centred.squared_lengths(contrasts), contrasts.shape[1]
    _shares_to_f(scores.ravel(), max(contrasts.shape[2] - between - 1, 1) / between)
    return scores


@kernel
def _shares_to_f(explained: Vector, degrees_ratio: float) -> None:
    for j in range(len(explained)):
        explained[j] *= degrees_ratio / max(1 - explained[j], LEAST_UNEXPLAINED)
