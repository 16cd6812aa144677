"""Comparisons between groups of unequal size, whose means are not equally precise."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widefold import Matrix, Vector
from widefold_plugins.solvers.linear.fit import Fit, Pattern, Projector, fit_stratum
from widefold_plugins.solvers.linear.prior import unbiased_logs
from widefold_plugins.solvers.linear.strata import Stratum


@dataclass(frozen=True, eq=False)
class UnevenGroups:
    within: Fit
    within_share: float
    """The features' typical share of variance within groups, which sets the groups' weights."""

    @classmethod
    def of(cls, x: Matrix, patterns: list[Pattern], stratum: Stratum) -> Self | None:
        """None where equal weights are right."""
        if stratum.averaged is None:
            return None
        sizes = np.bincount(stratum.averaged.codes)
        if np.ptp(sizes) == 0 and all(len(pattern.rows) == len(x) for pattern in patterns):
            return None
        within = fit_stratum(x, patterns, replace(stratum, blocks=stratum.averaged, averaged=None))
        between = fit_stratum(x, patterns, stratum)
        if not (both := within.noisy & between.noisy).any():
            return None
        logs = [unbiased_logs(fit.variance[both], fit.dof[both]).mean() for fit in (between, within)]
        # A group mean's variance is the shared part, plus the other part over the group's size.
        shared = max(np.exp(logs[0] - logs[1]) - (1 / sizes).mean(), 0)
        return cls(within, float(1 / (1 + shared)))

    def corrected(self, variance: Vector, patterns: list[Pattern], stratum: Stratum) -> Vector:
        """The variance of each feature's scores. It is not that of the residuals if the weights do not
        suit the feature, and the tested coefficients lean on groups of untypical size."""
        variance = variance.copy()
        for pattern in patterns:
            projector = Projector(stratum, pattern.rows, self.within_share)
            on_scores = (projector.tested**2).sum(axis=0)
            if projector.averaged is None or not projector.dof or not on_scores.any():
                continue
            on_residuals = (1 - (projector.basis**2).sum(axis=0)) / projector.dof
            # Each weighted mean's variance, per unit of shared variance and per unit of a sample's own.
            sources = projector.weights.T**2 / projector.averaged.sizes ** np.array([[0], [1]])
            in_residuals = sources @ on_residuals
            for_shared, for_own = sources @ on_scores / on_scores.sum() / in_residuals
            features = pattern.features[self.within.dof[pattern.features] > 0]
            own = np.minimum(in_residuals[1] * self.within.variance[features], variance[features])
            total = variance[features]
            # Noise in the split must not make a feature look more precise.
            variance[features] = np.maximum(for_shared * (total - own) + for_own * own, total)
        return variance
