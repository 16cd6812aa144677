"""The entry slope's distribution under resampled residuals, pooled over the features."""

from collections.abc import Iterator

import numpy as np

from widefold import Matrix, Vector
from widefold_plugins.solvers.linear.evidence import Evidence
from widefold_plugins.solvers.linear.fit import Projector
from widefold_plugins.solvers.linear.subsets import Search, entry_slopes


def bootstrap_tail(slopes: Vector, evidence: Evidence, search: Search, draws: int) -> Vector:
    order = np.argsort(slopes)[: np.count_nonzero(~np.isnan(slopes))]
    ordered, reaching = slopes[order], np.zeros(len(order) + 1)
    for null in _null_slopes(evidence, search, draws):
        np.add.at(reaching, np.searchsorted(ordered, np.sort(null), side="right"), 1.0)
    p = np.full(len(slopes), np.nan)
    p[order] = (1 + np.cumsum(reaching[::-1])[::-1][1:]) / (1 + reaching.sum())
    return p


def _null_slopes(evidence: Evidence, search: Search, draws: int) -> Iterator[Vector]:
    data, stratum, prior = evidence.data, evidence.strata[0], evidence.priors[0]
    for pattern in evidence.patterns:
        projector = Projector(stratum, pattern.rows, evidence.within_share)
        kept, size = np.flatnonzero(projector.triangle.diagonal()), projector.basis.shape[1]
        if not kept.size or not projector.dof:
            continue
        columns: Matrix = projector.triangle[:, kept]
        # The same samples for every feature, which keeps the features' correlation.
        picks = np.random.default_rng(data.seed).integers(size, size=(size, draws))
        for features, values in pattern.values(data.x, copies=draws):
            residuals = projector.reduced(values)
            noisy = projector.split(residuals)[1] > 0
            resampled = (residuals[:, noisy] * np.sqrt(size / projector.dof))[picks].reshape(size, -1)
            scores, variance = projector.split(resampled)
            prior_variance = np.tile(prior.variance[features][noisy], draws)
            variance = prior.posterior(variance, projector.dof, prior_variance)
            gains = entry_slopes(columns.T @ columns, columns.T @ scores, search)
            yield gains[variance > 0] / variance[variance > 0]
