"""Orthogonalises a model's columns in order, passing over those that add nothing."""

import numpy as np

from widefold import Indices, Matrix, Vector, kernel

NEGLIGIBLE = 1e-9


def factorise(columns: Matrix) -> tuple[Matrix, Matrix]:
    """Q' and R of columns = Q R. A column that the earlier ones span leaves a row of zeros in both."""
    basis, triangle = np.array(columns.T, order="C"), np.zeros((columns.shape[1],) * 2)
    _gram_schmidt(basis, triangle)
    return basis, triangle


def orthonormalise(stack: Matrix) -> Vector:
    """In place, for each matrix of a stack, its rows. Gives the least length that each had to scale up."""
    triangles = np.zeros((len(stack), stack.shape[1], stack.shape[1]))
    _each_gram_schmidt(stack, triangles)
    return triangles.diagonal(axis1=1, axis2=2).min(axis=1)


def entangled(triangle: Matrix) -> Indices:
    """The columns whose coefficients the data cannot tell apart."""
    kept = triangle.diagonal() > 0
    lengths = np.linalg.norm(triangle, axis=0)
    weights = np.linalg.solve(triangle[np.ix_(kept, kept)], triangle[np.ix_(kept, ~kept)])
    involved = ~kept
    involved[kept] = (np.abs(weights) * lengths[kept, None] > 1e-6 * lengths[~kept]).any(axis=1)
    return np.flatnonzero(involved)


@kernel
def _each_gram_schmidt(stack: Matrix, triangles: Matrix) -> None:
    for at in range(len(stack)):
        _gram_schmidt(stack[at], triangles[at])


@kernel
def _gram_schmidt(rows: Matrix, triangle: Matrix) -> None:
    for j in range(len(rows)):
        row, before, after = rows[j], 0.0, 0.0
        for i in range(len(row)):
            before += row[i] ** 2
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            for k in range(j):
                earlier, overlap = rows[k], 0.0
                for i in range(len(row)):
                    overlap += earlier[i] * row[i]
                for i in range(len(row)):
                    row[i] -= overlap * earlier[i]
                triangle[k, j] += overlap
        for i in range(len(row)):
            after += row[i] ** 2
        if after > NEGLIGIBLE**2 * before:
            triangle[j, j] = np.sqrt(after)
        scale = 1 / triangle[j, j] if triangle[j, j] else 0.0
        for i in range(len(row)):
            row[i] *= scale
