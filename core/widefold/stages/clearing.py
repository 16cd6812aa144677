"""Takes out of each feature what the covariates already say, so that later steps see only what it adds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Matrix, Vector
from widefold.numerics.moments import means_and_squares

# A feature with less than this share of its variance left is a covariate over again.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Clearing:
    means: Vector
    """Of the covariates in training."""
    slopes: Matrix
    """Covariates by features."""
    kept: Vector
    """1 for a feature, or 0 if nothing is left of it."""

    @classmethod
    def of(cls, train: Data) -> Self:
        assert train.covariates
        means, (centre, squares) = train.covariates.means(), means_and_squares(train.x)
        centred = train.covariates.filled() - means
        lengths = np.linalg.norm(centred, axis=0)
        factors = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > ROUNDING * np.abs(means))
        solver = factors[:, None] * np.linalg.pinv(centred * factors, rtol=1e-8)
        slopes = np.hstack([solver @ (block - centre[run]) for run, block in train.blocks()])
        explained = ((centred.T @ centred) @ slopes * slopes).sum(axis=0)
        return cls(means, slopes, 1.0 * (squares - explained > ROUNDING * squares))

    def cleared(self, data: Data) -> Data:
        assert data.covariates
        x = (self.means - data.covariates.filled(self.means)) @ self.slopes
        x += data.x
        x *= self.kept
        return data.with_matrix(x, data.features)
