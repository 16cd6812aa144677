"""Inner products between samples, through which a wide matrix costs little for each feature."""

import numpy as np

from widefold.numerics.arrays import Matrix, Vector
from widefold.numerics.blocks import column_blocks


def centred_gram(x: Matrix, centre: Vector, others: Matrix | None = None) -> Matrix:
    """The product of each row of `x`, and then of `others`, with each row of `x`, all measured from `centre`.

    No centred copy of the matrix is made.
    """
    others = x[:0] if others is None else others
    gram = np.zeros((len(x) + len(others), len(x)))
    for columns in column_blocks(x.shape):
        centred = x[:, columns] - centre[columns]
        gram[: len(x)] += centred @ centred.T
        gram[len(x) :] += (others[:, columns] - centre[columns]) @ centred.T
    return gram


def eigenpairs(gram: Matrix, smallest_share: float) -> tuple[Vector, Matrix]:
    """The eigenvalues above this share of the largest, rising, and their vectors as columns."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > smallest_share * values.max(initial=0))
    return values[kept], vectors.take(kept, axis=1)
