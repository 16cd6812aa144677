"""A stratum's negative binomial model, with a dispersion that follows the features' abundance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln, xlogy

from widefold import Indices, Matrix, Vector
from widefold_plugins.solvers.counts.glm import CountFit, fit_counts
from widefold_plugins.solvers.counts.libraries import Libraries
from widefold_plugins.solvers.linear.groups import Groups
from widefold_plugins.solvers.linear.prior import Prior, fit_prior
from widefold_plugins.solvers.linear.strata import Stratum

LOG_DISPERSIONS = np.linspace(np.log(1e-4), np.log(25), 11)
FEATURES_FOR_TREND, CELLS_FOR_TREND, FEWEST_FOR_TREND = 2000, 20_000, 200
KNOTS = 30
PRIOR_COUNT = 0.125
"""Added for the effects alone, so that a condition without counts has a finite one."""


@dataclass(frozen=True, eq=False)
class Counts:
    """A stratum's independent counts."""

    values: Matrix
    """Features by units, with 0 for what is missing."""
    sizes: Matrix
    """Of their libraries, and 0 too for what is missing."""
    blocks: Indices
    summed: Groups | None

    @classmethod
    def of(cls, libraries: Libraries, stratum: Stratum) -> Self:
        values, sizes = libraries.counts, libraries.sizes[:, None]
        if (missing := np.isnan(values)).any():
            values, sizes = np.where(missing, 0, values), np.where(missing, 0, sizes)
        if summed := stratum.averaged and Groups(stratum.averaged.codes):
            values, sizes = summed.sums(values), summed.sums(sizes)
        blocks = stratum.blocks.codes if stratum.blocks else np.zeros(len(values), np.int64)
        return cls(
            np.ascontiguousarray(values.T), np.broadcast_to(sizes, values.shape).T, blocks, summed or None
        )

    def of_features(self, features: Indices) -> Self:
        return type(self)(self.values[features], self.sizes[features], self.blocks, self.summed)

    def with_prior(self) -> Self:
        added = PRIOR_COUNT * self.sizes / self.sizes.mean(axis=1, keepdims=True)
        return type(self)(self.values + added, self.sizes + 2 * added, self.blocks, self.summed)

    def fit(self, columns: Matrix, dispersions: Vector, start: Matrix | None = None) -> CountFit:
        """By default from least squares on the logarithms, and the coefficients are then the `moves`."""
        if start is not None:
            return fit_counts(self.values, start, dispersions, columns, self.blocks)
        blocks = Groups(self.blocks)
        logs = np.log((self.values + 0.5) / np.where(self.sizes, self.sizes, self.sizes.max()))
        slopes = logs @ np.linalg.pinv(blocks.deviations(columns), rtol=1e-9).T
        start = self.sizes * np.exp(slopes @ blocks.deviations(columns).T)
        start *= (blocks.sums(self.values.T) / blocks.sums(start.T).clip(1e-300))[self.blocks].T
        fit = fit_counts(self.values, start, dispersions, columns, self.blocks)
        return replace(fit, moves=fit.moves + slopes)


def columns_of(stratum: Stratum) -> Matrix:
    """Without the intercept, which the blocks stand for, and without what they leave nothing of."""
    columns = stratum.on(np.arange(len(stratum.columns)))[0][:, 1:]
    return columns[:, columns.any(axis=0)]


@dataclass(frozen=True, eq=False)
class CountModel:
    """The variance of a count is a feature's own factor times mean + dispersion * mean ** 2."""

    counts: Counts
    dispersions: Vector
    fit: CountFit
    prior: Prior
    """Of the factors."""
    sparse: bool

    @classmethod
    def of(cls, libraries: Libraries, stratum: Stratum, abundance: Vector) -> Self:
        counts, columns = Counts.of(libraries, stratum), columns_of(stratum)
        dispersions = _trended_dispersions(counts, columns, abundance)
        fit = counts.fit(columns, dispersions)
        prior = fit_prior(fit.scatter(libraries.sparse), fit.dof, abundance)
        return cls(counts, dispersions, fit, prior, libraries.sparse)


def _trended_dispersions(counts: Counts, columns: Matrix, abundance: Vector) -> Vector:
    """Each is the best for the features of like abundance, by Cox and Reid's adjusted likelihood."""
    wanted = np.clip(CELLS_FOR_TREND // len(columns), FEWEST_FOR_TREND, FEATURES_FOR_TREND)
    some = np.argsort(abundance, kind="stable")[:: len(abundance) // wanted + 1]
    likelihoods = _adjusted_likelihoods(counts.of_features(some), columns)
    knots = np.unique(np.quantile(abundance, np.linspace(0, 1, KNOTS)))
    distances = np.abs(knots[:, None] - abundance[some])
    span = min(0.25 + 0.75 * np.sqrt(50 / len(abundance)), 1)
    reach = np.quantile(distances, span, axis=1, keepdims=True) + 1e-9
    smoothed = (1 - (distances / reach).clip(None, 1) ** 3) ** 3 @ likelihoods
    return np.exp(np.interp(abundance, knots, _peaks(smoothed)))


def _adjusted_likelihoods(counts: Counts, columns: Matrix) -> Matrix:
    """Features by LOG_DISPERSIONS, but for a constant."""
    y, start, likelihoods = counts.values, None, []
    for dispersion in np.exp(LOG_DISPERSIONS):
        fit, shape = counts.fit(columns, np.full(len(y), dispersion), start), 1 / dispersion
        saturated = (
            gammaln(y + shape) - gammaln(shape) + xlogy(shape, shape) - (y + shape) * np.log(y + shape)
        )
        likelihoods.append(saturated.sum(axis=1) - (fit.deviance + fit.log_determinant) / 2)
        start = fit.means
    return np.column_stack(likelihoods)


def _peaks(curves: Matrix) -> Vector:
    """Where each row is highest along LOG_DISPERSIONS, by a parabola through its best three."""
    best = curves.argmax(axis=1).clip(1, len(LOG_DISPERSIONS) - 2)
    before, at, after = (curves[np.arange(len(curves)), best + shift] for shift in (-1, 0, 1))
    shift = (after - before) / 2 / (2 * at - before - after).clip(1e-12)
    return LOG_DISPERSIONS[best] + shift.clip(-1, 1) * (LOG_DISPERSIONS[1] - LOG_DISPERSIONS[0])
