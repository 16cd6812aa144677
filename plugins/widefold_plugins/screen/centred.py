"""The matrix as the linear screens see it, centred a slab at a time so that no copy is held."""

from collections.abc import Iterator

import numpy as np

from widefold import Data, Matrix, kernel
from widefold_plugins.moments import column_means, reciprocal, rescaled, sums_of_squares


class Centred:
    def __init__(self, data: Data, scaled: bool = True) -> None:
        """`scaled` gives each feature length one; a constant feature becomes zero."""
        self.data, self.centre = data, column_means(data.x)
        squares = sums_of_squares(data.x, self.centre) if scaled else np.ones(len(self.centre))
        self.factor = reciprocal(np.sqrt(squares))

    def whole(self) -> Matrix:
        return rescaled(self.data.x, self.centre, self.factor)

    def slabs(self) -> Iterator[tuple[slice, Matrix]]:
        for columns in self.data.slabs():
            yield columns, rescaled(self.data.x, self.centre, self.factor, columns)

    def projections(self, directions: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """Vectors by directions by samples give, for each slab, vectors by directions by features."""
        rows = directions.reshape(-1, len(self.data.x))
        for columns, slab in self.slabs():
            yield columns, (rows @ slab).reshape(*directions.shape[:2], -1)

    def squared_lengths(self, directions: Matrix) -> Matrix:
        """For each vector and feature, the sum of the squared projections on the vector's directions."""
        squares = np.zeros((len(directions), len(self.centre)))
        for columns, projections in self.projections(directions):
            _add_squares(projections, columns.start, squares)
        return squares


@kernel
def _add_squares(projections: Matrix, first: int, squares: Matrix) -> None:
    for vector in range(len(squares)):
        target = squares[vector, first:]
        for direction in range(projections.shape[1]):
            for j in range(projections.shape[2]):
                target[j] += projections[vector, direction, j] ** 2
