"""The entry slope's distribution under normal noise.

A null feature's scores point in a uniform direction, whatever their length. The entry slope is the
squared length times a share that depends on the direction alone, so its tail is a mixture of F tails.
"""

from functools import cached_property

import numpy as np

from widefold import Matrix, Vector
from widefold_plugins.solvers.linear.evidence import Testable
from widefold_plugins.solvers.linear.subsets import Search, entry_slopes
from widefold_plugins.solvers.linear.tails import (
    FARTHEST,
    SMALLEST_P,
    straightened,
    unstraightened,
    upper_tail,
)

DIRECTIONS = 100_000
DIRECTIONS_WITH_GAPS = 4096
"""For features with missing values, of which each may need a null of its own."""
DRAWN_TOGETHER = 4096
"""It decides which random number goes where, so changing it changes the p-values a little."""
BINS = 64
NODES = 128


class GaussianNull:
    def __init__(self, triangle: Matrix, dof: float, search: Search, directions: int, seed: int) -> None:
        self.count, self.dof = len(triangle), dof
        rng, gram = np.random.default_rng(seed), triangle.T @ triangle
        counts, totals = np.zeros((2, BINS + 1))
        for start in range(0, directions, DRAWN_TOGETHER):
            scores = rng.standard_normal((self.count, min(DRAWN_TOGETHER, directions - start)))
            shares = entry_slopes(gram, triangle.T @ scores, search) / np.einsum("ij,ij->j", scores, scores)
            bins = (shares * BINS).astype(int)
            counts += np.bincount(bins, minlength=BINS + 1)
            totals += np.bincount(bins, shares, minlength=BINS + 1)
        self.weights, self.shares = counts[counts > 0] / directions, totals[counts > 0] / counts[counts > 0]

    def tail(self, slopes: Vector) -> Vector:
        nodes, log_tails, _ = self._table
        return np.exp(np.interp(straightened(slopes, self.dof), nodes, log_tails))

    def tail_of_smaller(self, smaller: Vector) -> Vector:
        """The p-value of the smaller of two p-values: the entry slope's and the F test's."""
        _, log_tails, log_ratios = self._table
        return (smaller * np.exp(np.interp(-np.log(smaller.clip(SMALLEST_P)), -log_tails, log_ratios))).clip(
            0, 1
        )

    @cached_property
    def _table(self) -> tuple[Vector, Vector, Vector]:
        nodes = np.append(0, np.geomspace(0.05, min(FARTHEST, 200 * self.dof), NODES))
        slopes = unstraightened(nodes, self.dof)
        by_share = upper_tail(slopes[:, None] / self.shares, self.count, self.dof)
        tails = (by_share @ self.weights).clip(SMALLEST_P, 1)
        # In each direction, a level is reached at whichever of the two tests' lengths is shorter.
        either = np.maximum(by_share, tails[:, None]) @ self.weights
        return nodes, np.log(tails), np.log(either / tails)


class SidakNull:
    """Bounds for the forward search, which hold for any number of columns, however correlated."""

    def __init__(self, testable: Testable) -> None:
        self.count, self.dof = len(testable.kept), testable.dof

    def tail(self, slopes: Vector) -> Vector:
        single = upper_tail(slopes, 1, self.dof)
        with np.errstate(divide="ignore"):
            return -np.expm1(self.count * np.log1p(-single))

    def tail_of_smaller(self, smaller: Vector) -> Vector:
        return (min(self.count, 2) * smaller).clip(0, 1)
