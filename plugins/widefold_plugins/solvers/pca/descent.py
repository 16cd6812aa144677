"""L1-PCA*: from the full space down to a line, through the best L1 hyperplane at each level.

The best hyperplane is the best of the regressions of one coordinate on the others. Lower bounds
from the dual rule out most of them unsolved, without changing the answer.
"""

from dataclasses import dataclass

import numpy as np

from widefold import Indices, Matrix, Vector
from widefold_plugins.solvers.pca.deviations import least_deviations

ROUNDS = 40
SOLVING_ROUNDS = (0, 5, 15)
CLIP = 0.95
WORTH_BOUNDING = 12
"""With fewer coordinates, solving them all is quicker than tightening their bounds."""


def l1_axes(points: Matrix, orthogonal: bool) -> Matrix:
    """All the components, as columns. `orthogonal` says whether the columns of `points` are."""
    rows, basis, found = np.ascontiguousarray(points.T), np.eye(points.shape[1]), []
    while len(rows) > 1:
        best = _best_regression(rows, orthogonal)
        rows[best.coordinate] = best.fitted
        turn = np.linalg.svd(rows, full_matrices=False)[0]
        found.append(basis @ turn[:, -1])
        rows, basis, orthogonal = turn[:, :-1].T @ rows, basis @ turn[:, :-1], True
    return np.column_stack([basis[:, 0], *found[::-1]])


@dataclass
class _Best:
    """The best regression so far. It works on rows of length one."""

    units: Matrix
    lengths: Vector
    fitted: Vector
    coordinate: int = 0
    deviation: float = np.inf

    def challenge(self, coordinate: int) -> None:
        others, length = np.delete(self.units, coordinate, axis=0), self.lengths[coordinate]
        coefficients, deviation = least_deviations(others, self.units[coordinate], self.deviation / length)
        # A tie goes to the earlier coordinate.
        margin = 1e-9 if coordinate < self.coordinate else -1e-9
        if deviation * length < self.deviation * (1 + margin):
            self.coordinate, self.deviation = coordinate, deviation * length
            self.fitted = coefficients @ others * length


def _best_regression(rows: Matrix, orthogonal: bool) -> _Best:
    lengths = np.linalg.norm(rows, axis=1).clip(np.finfo(float).tiny)
    best = _Best(rows / lengths[:, None], lengths, rows[0])
    left, bounds = np.arange(len(rows)), np.zeros(len(rows))
    if orthogonal:
        left, bounds = _tighten(best, ROUNDS if len(rows) >= WORTH_BOUNDING else 1)
    for place in np.argsort(bounds, kind="stable"):
        if bounds[place] <= best.deviation:
            best.challenge(int(left[place]))
    return best


def _tighten(best: _Best, rounds: int) -> tuple[Indices, Vector]:
    """The coordinates that may yet win, and a lower bound for each.

    Any z whose products with the unit rows are 1 for row j and 0 for the others proves that row j's
    deviation is at least its length over max|z|. Alternating projections, with momentum, flatten z.
    """
    units, lengths = best.units, best.lengths
    left, z, previous = np.arange(len(units)), units, units
    bounds = lengths / np.abs(z).max(axis=1)
    for number in range(rounds):
        alive = bounds <= best.deviation
        if number in SOLVING_ROUNDS:
            alive[bounds.argmin()] = False
            best.challenge(int(left[bounds.argmin()]))
        if not alive.all():
            left, bounds, z, previous = left[alive], bounds[alive], z[alive], previous[alive]
        if not left.size or best.deviation == 0:
            break
        limit = CLIP / best.deviation * lengths[left, None]
        z, previous = np.minimum(np.maximum(z + number / (number + 3) * (z - previous), -limit), limit), z
        z += units[left] - z @ units.T @ units
        bounds = np.maximum(bounds, lengths[left] / np.abs(z).max(axis=1))
    return left, bounds
