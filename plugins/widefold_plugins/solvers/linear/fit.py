"""Least squares for every feature, each on the samples that it has."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from widefold import Data, Indices, Mask, Matrix, Vector
from widefold.numerics import CACHE_CELLS, runs
from widefold_plugins.solvers.linear.algebra import entangled, factorise
from widefold_plugins.solvers.linear.strata import Stratum

# A residual sum of squares below this share of the total is rounding.
ROUNDING = 1e-24


@dataclass(frozen=True, eq=False)
class Pattern:
    """The features that miss the same samples."""

    features: Indices
    rows: Indices

    def values(self, x: Matrix, copies: int = 1) -> Iterator[tuple[Indices | slice, Matrix]]:
        """A few features at a time, and their values less the first, which the intercept absorbs."""
        width = max(CACHE_CELLS // 2 // len(self.rows), 256) // copies + 1
        whole = (len(self.rows), len(self.features)) == x.shape
        for run in runs(len(self.features), width):
            features = run if whole else self.features[run]
            values = x[:, features] if whole else x[self.rows[:, None], features]
            yield features, values - values[0]


def patterns_of(data: Data) -> list[Pattern]:
    """A feature with no value at all is in none."""
    if not data.has_missing:
        return [Pattern(np.arange(data.x.shape[1]), np.arange(len(data.x)))]
    present = ~np.isnan(data.x)
    packed = np.ascontiguousarray(np.packbits(present, axis=0).T)
    kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    alike = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
    patterns = (Pattern(features, np.flatnonzero(present[:, features[0]])) for features in alike)
    return [pattern for pattern in patterns if pattern.rows.size]


class Projector:
    """A stratum's model on some of the samples."""

    def __init__(self, stratum: Stratum, rows: Indices, within_share: float = 0.0) -> None:
        """`within_share` is the part of a sample's variance that it does not share with its group."""
        columns, dof, groups = stratum.on(rows)
        self.blocks = groups if stratum.blocks else None
        self.averaged = groups if stratum.averaged else None
        self.weights = np.ones((len(columns), 1))
        if self.averaged:
            self.weights /= np.sqrt(1 - within_share + within_share / self.averaged.sizes[:, None])
        self.basis, triangle = factorise(columns * self.weights)
        self.count = len(stratum.tested)
        self.triangle = triangle[-self.count :, -self.count :].copy()
        """The tested columns, cleared of the others, in the coordinates of the scores."""
        self.dof = dof - int(np.count_nonzero(triangle.diagonal()))

    @property
    def tested(self) -> Matrix:
        """Orthonormal rows that span the tested columns, cleared of the others."""
        return self.basis[-self.count :]

    def reduced(self, values: Matrix) -> Matrix:
        return self.averaged.means(values) * self.weights if self.averaged else values

    def residuals(self, values: Matrix) -> Matrix:
        """What the whole model leaves of reduced values."""
        values = self.blocks.deviations(values) if self.blocks else values
        return values - self.basis.T @ (self.basis @ values)

    def split(self, values: Matrix) -> tuple[Matrix, Vector]:
        """The scores and residual variances of reduced values, which are left holding the residuals."""
        noise = ROUNDING * np.einsum("ij,ij->j", values, values)
        if self.blocks:
            values[:] = self.blocks.deviations(values)
        scores = self.basis @ values
        values -= self.basis.T @ scores
        left, tested = np.einsum("ij,ij->j", values, values), scores[-self.count :]
        left[left <= noise] = 0
        tested[tested**2 <= noise] = 0
        return tested, left / max(self.dof, 1)

    def to_effects(self) -> Matrix:
        """Turns scores into coefficients, with NaN for those that these samples cannot estimate."""
        lost = self.triangle.diagonal() == 0
        inverse = np.linalg.inv(np.where(lost, np.eye(self.count), self.triangle))
        if lost.any():
            inverse[entangled(self.triangle)] = np.nan
        return inverse


@dataclass(frozen=True, eq=False)
class Fit:
    scores: Matrix
    """Tested coefficients by features: the projections on the tested columns, made orthonormal."""
    effects: Matrix
    variance: Vector
    dof: Vector
    """The residual degrees of freedom."""
    triangles: list[Matrix]
    """One for each pattern."""

    @property
    def noisy(self) -> Mask:
        return (self.variance > 0) & (self.dof > 0)


def fit_stratum(x: Matrix, patterns: list[Pattern], stratum: Stratum, within_share: float = 0.0) -> Fit:
    shape = len(stratum.tested), x.shape[1]
    fit = Fit(np.zeros(shape), np.full(shape, np.nan), np.zeros(shape[1]), np.zeros(shape[1]), [])
    for pattern in patterns:
        projector = Projector(stratum, pattern.rows, within_share)
        to_effects = projector.to_effects()
        fit.triangles.append(projector.triangle)
        for features, values in pattern.values(x):
            scores, fit.variance[features] = projector.split(projector.reduced(values))
            fit.scores[:, features], fit.effects[:, features] = scores, to_effects @ scores
            fit.dof[features] = projector.dof
    return fit


def feature_means(data: Data) -> Vector:
    """Over the samples that each has; 0 if it has none."""
    if not data.has_missing:
        return data.x.mean(axis=0)
    present = ~np.isnan(data.x)
    return data.x.sum(axis=0, where=present) / present.sum(axis=0).clip(1)
