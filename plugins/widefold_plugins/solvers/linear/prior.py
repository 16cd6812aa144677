"""The prior of the features' variances, by the moments of their logarithms (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma

from widefold import Indices, Matrix, Vector

SMALLEST_SHARE_OF_MEDIAN = 1e-5


@dataclass(frozen=True, eq=False)
class Prior:
    dof: float
    variance: Vector
    """For each feature."""

    def posterior(self, variance: Vector, dof: Vector | float, prior_variance: Vector) -> Vector:
        if np.isinf(self.dof):
            return prior_variance.copy()
        return (self.dof * prior_variance + dof * variance) / np.maximum(self.dof + dof, 1e-300)


def no_prior(features: int) -> Prior:
    return Prior(0.0, np.broadcast_to(0.0, features))


def fit_prior(variance: Vector, dof: Vector, means: Vector | None) -> Prior:
    """With `means`, the prior variance follows a smooth trend in them."""
    noisy = (variance > 0) & (dof > 0)
    if noisy.sum() < 2:
        return no_prior(len(noisy))
    variance, dof = variance[noisy], dof[noisy].astype(int)
    variance = variance.clip(SMALLEST_SHARE_OF_MEDIAN * np.median(variance))
    logs, counts = unbiased_logs(variance, dof), np.bincount(dof)[1:]
    sampling = counts @ polygamma(1, np.arange(1, len(counts) + 1) / 2) / len(logs)
    centre, rank = np.broadcast_to(logs.mean(), len(noisy)), 1
    if means is not None and len(logs) >= 3 and np.ptp(means[noisy]) > 0:
        basis = _natural_spline(means, means[noisy])
        weights, _, found, _ = np.linalg.lstsq(basis[noisy], logs)
        centre, rank = basis @ weights, int(found)
    excess = ((logs - centre[noisy]) ** 2).sum() / (len(logs) - rank) - sampling
    if excess <= 0:
        return Prior(np.inf, np.exp(centre) if rank > 1 else np.broadcast_to(variance.mean(), len(noisy)))
    half = _inverse_trigamma(excess)
    return Prior(2 * half, np.exp(centre + digamma(half) - np.log(half)))


def unbiased_logs(variance: Vector, dof: Vector | Indices) -> Vector:
    """Estimates of the logarithms of the true variances."""
    halves = np.arange(1, dof.max() + 1) / 2
    return np.log(variance) - (digamma(halves) - np.log(halves))[dof.astype(int) - 1]


def _natural_spline(at: Vector, seen: Vector) -> Matrix:
    """A basis with up to four knots, at quantiles of the values seen."""
    count = 2 + (len(seen) >= 6) + (len(seen) >= 30)
    knots = np.unique(np.quantile(seen, np.linspace(0, 1, count)))
    at, knots = (at - knots[0]) / np.ptp(knots), (knots - knots[0]) / np.ptp(knots)
    cubes = [(at - knot).clip(0) ** 2 * (at - knot) for knot in knots]
    ramps = [(cube - cubes[-1]) / (1 - knot) for cube, knot in zip(cubes[:-1], knots[:-1], strict=True)]
    return np.column_stack([np.ones(len(at)), at, *(ramp - ramps[-1] for ramp in ramps[:-1])])


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the reciprocal, which is nearly straight."""
    root = 0.5 + 1 / value
    for _ in range(50):
        reached = polygamma(1, root)
        step = reached * (1 - reached / value) / polygamma(2, root)
        root += step
        if abs(step) < 1e-13 * root:
            break
    return float(root)
