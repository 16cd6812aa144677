"""A normal mixture in which each cluster's mean may be held at zero in some coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel
from widefold.numerics import CACHE_CELLS

RIDGE = 1e-6
MOST_ITERATIONS = 500
TOLERANCE = 1e-3
TOLERANCE_PER_POINT = 1e-5
# Below this, exp gives subnormal numbers, which are slow and change nothing.
LEAST_EXPONENT = -500.0


@dataclass(frozen=True, eq=False)
class Moments:
    """Each cluster's share of the points, as weighted by membership."""

    sizes: Vector
    means: Matrix
    scatters: Matrix

    @property
    def viable(self) -> bool:
        """Whether every cluster has enough points for its covariance."""
        return bool(self.sizes.min() >= 2 * self.means.shape[1])


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Vector
    means: Matrix
    covariances: Matrix

    @classmethod
    def maximising(cls, moments: Moments, free: Mask) -> Self:
        """The exact joint maximum over means and covariances; `free` is clusters by coordinates."""
        held = ~free
        among_held = np.where(held[:, :, None] & held[:, None], moments.scatters, np.eye(free.shape[1]))
        error = moments.scatters @ np.linalg.solve(among_held, (moments.means * held)[..., None])
        means = np.where(free, moments.means - error[..., 0], 0.0)
        return cls(moments.sizes / moments.sizes.sum(), means, moments.scatters + error * error.mT)


@dataclass(frozen=True, eq=False)
class Fitted:
    mixture: Mixture
    free: Mask
    moments: Moments
    """Under the memberships that the mixture gives."""
    bic: float
    converged: bool


class Points:
    """A log density is linear in the powers (1, x, x x') of a point, and so are the moments.
    So each half of an EM iteration is one matrix product."""

    def __init__(self, values: Matrix) -> None:
        """`values` is coordinates by points."""
        self.values = np.array(values, order="C")
        self.size, self.count = values.shape
        self.iterations = 0
        self._rows, self._columns = np.triu_indices(self.size + 1)
        self._ridge = np.diag(RIDGE * (values**2).mean(axis=1) + 1e-30)
        self._width = max(CACHE_CELLS // len(self._rows), 256)

    def fit(self, start: Moments, free: Mask) -> Fitted | None:
        """By EM; None if a cluster runs too low on points."""
        moments, reached, converged = start, -np.inf, False
        for _ in range(MOST_ITERATIONS):
            mixture, before = Mixture.maximising(moments, free), reached
            moments, reached = self.expect(mixture)
            if not moments.viable:
                return None
            if converged := reached - before < max(TOLERANCE, TOLERANCE_PER_POINT * self.count):
                break
        parameters = len(free) * (1 + self.size * (self.size + 1) // 2) - 1 + free.sum()
        return Fitted(mixture, free, moments, float(parameters * np.log(self.count) - 2 * reached), converged)

    def expect(self, mixture: Mixture) -> tuple[Moments, float]:
        """The moments under the mixture's memberships, and its log-likelihood."""
        self.iterations += 1
        weights = self._log_density_weights(mixture)
        sums, likelihood = np.zeros(weights.shape), 0.0
        for start in range(0, self.count, self._width):
            powers = self._powers(start)
            memberships, log_densities = _normalised(weights @ powers)
            sums += memberships @ powers.T
            likelihood += log_densities.sum()
        return self._moments(sums), likelihood

    def assign(self, mixture: Mixture) -> tuple[Indices, Vector]:
        """Each point's most probable cluster, and that probability."""
        weights = self._log_density_weights(mixture)
        labels, probabilities = np.empty(self.count, np.int64), np.empty(self.count)
        for start in range(0, self.count, self._width):
            memberships, part = (
                _normalised(weights @ self._powers(start))[0],
                slice(start, start + self._width),
            )
            labels[part], probabilities[part] = memberships.argmax(axis=0), memberships.max(axis=0)
        return labels, probabilities

    def partitioned(self, labels: Indices, clusters: int) -> Moments:
        sums = np.zeros((clusters, len(self._rows)))
        for start in range(0, self.count, self._width):
            sums += (labels[start : start + self._width] == np.arange(clusters)[:, None]) @ self._powers(
                start
            ).T
        return self._moments(sums)

    @cached_property
    def _room(self) -> Vector:
        return np.empty(len(self._rows) * self._width)

    def _powers(self, start: int) -> Matrix:
        width = min(self._width, self.count - start)
        powers = self._room[: len(self._rows) * width].reshape(-1, width)
        _expand(self.values, start, powers)
        return powers

    def _log_density_weights(self, mixture: Mixture) -> Matrix:
        form = np.empty((len(mixture.shares), self.size + 1, self.size + 1))
        form[:, 1:, 1:] = precision = np.linalg.inv(mixture.covariances)
        form[:, 0, 1:] = linear = -(precision @ mixture.means[..., None])[..., 0]
        volume = np.linalg.slogdet(2 * np.pi * mixture.covariances)[1]
        form[:, 0, 0] = volume - 2 * np.log(mixture.shares) - (linear * mixture.means).sum(axis=1)
        return form[:, self._rows, self._columns] * np.where(self._rows == self._columns, -0.5, -1)

    def _moments(self, sums: Matrix) -> Moments:
        square = np.empty((len(sums), self.size + 1, self.size + 1))
        square[:, self._rows, self._columns] = square[:, self._columns, self._rows] = sums / sums[:, :1].clip(
            1e-9
        )
        means = square[:, 0, 1:]
        return Moments(
            sums[:, 0], means, square[:, 1:, 1:] - means[:, :, None] * means[:, None] + self._ridge
        )


def _normalised(log_weights: Matrix) -> tuple[Matrix, Vector]:
    """Each column's exponentials as shares, in place, and the logarithm of their sum."""
    largest = log_weights.max(axis=0)
    log_weights -= largest
    weights = np.exp(np.maximum(log_weights, LEAST_EXPONENT, out=log_weights), out=log_weights)
    total = weights.sum(axis=0)
    weights *= 1 / total
    return weights, largest + np.log(total)


@kernel
def _expand(values: Matrix, start: int, powers: Matrix) -> None:
    size, width = len(values), powers.shape[1]
    for g in range(width):
        powers[0, g] = 1
    for j in range(size):
        source, target = values[j, start:], powers[1 + j]
        for g in range(width):
            target[g] = source[g]
    row = 1 + size
    for j in range(size):
        for k in range(j, size):
            first, second, target = values[j, start:], values[k, start:], powers[row]
            for g in range(width):
                target[g] = first[g] * second[g]
            row += 1
