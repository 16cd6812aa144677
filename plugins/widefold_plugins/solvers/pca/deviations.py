"""Regression by least absolute deviations, with a predictor-corrector interior point method.

The dual is to maximise y'z over |z| <= 1 with z orthogonal to the predictors. The residuals are split
into their parts `above` and `below` zero, which pair with z's room on either side.
"""

import numpy as np

from widefold import Matrix, Vector, kernel

TOLERANCE = 1e-11
MOST_STEPS = 100
SHORT_OF_EDGE = 0.9995


@kernel
def least_deviations(predictors: Matrix, y: Vector, give_up: float) -> tuple[Vector, float]:
    """The coefficients of the rows of `predictors`, and the summed absolute residuals.

    The sum is infinite if it is sure to exceed `give_up`.
    """
    count, n = predictors.shape
    work, coefficients, weighted = np.zeros((8, n)), np.zeros(count), np.empty((count, n))
    z, above, below, weight = work[0], work[1], work[2], work[3]
    dz, d_above, d_below = work[5], work[6], work[7]
    size = 0.0
    for i in range(n):
        size += abs(y[i])
    for i in range(n):
        above[i], below[i] = max(y[i], 0.0) + size / n / 2, max(-y[i], 0.0) + size / n / 2
    for _ in range(MOST_STEPS):
        gap = bound = 0.0
        for i in range(n):
            gap += above[i] * (1 - z[i]) + below[i] * (1 + z[i])
            bound += y[i] * z[i]
            weight[i] = (1 - z[i]) * (1 + z[i]) / (above[i] * (1 + z[i]) + below[i] * (1 - z[i]))
            dz[i] = d_above[i] = d_below[i] = 0.0
        if bound > give_up:
            return coefficients, np.inf
        if gap <= TOLERANCE * max(bound, 1e-3 * size):
            break
        for row in range(count):
            for i in range(n):
                weighted[row, i] = predictors[row, i] * weight[i]
        factor = _cholesky(np.dot(weighted, predictors.T))
        # The predictor aims at a gap of zero; how far it gets sets the corrector's aim.
        step, primal, dual = _newton_step(predictors, factor, 0.0, work)
        left = 0.0
        for i in range(n):
            left += (above[i] + primal * d_above[i]) * (1 - z[i] - dual * dz[i])
            left += (below[i] + primal * d_below[i]) * (1 + z[i] + dual * dz[i])
        step, primal, dual = _newton_step(predictors, factor, (left / gap) ** 3 * gap / (2 * n), work)
        if not np.isfinite(step.sum()):
            break
        for i in range(n):
            z[i] += dual * dz[i]
            above[i] += primal * d_above[i]
            below[i] += primal * d_below[i]
        for row in range(count):
            coefficients[row] += primal * step[row]
    total, fitted = 0.0, np.dot(coefficients, predictors)
    for i in range(n):
        total += abs(y[i] - fitted[i])
    return coefficients, total


@kernel
def _newton_step(predictors: Matrix, factor: Matrix, aim: float, work: Matrix) -> tuple[Vector, float, float]:
    """Replaces the steps in `work`, correcting for their products. Returns the coefficients' step, and
    how far the residuals and z can go.
    """
    z, above, below, weight, pull = work[0], work[1], work[2], work[3], work[4]
    dz, d_above, d_below = work[5], work[6], work[7]
    for i in range(len(z)):
        d_above[i] = (aim + d_above[i] * dz[i]) / (1 - z[i]) - above[i]
        d_below[i] = (aim - d_below[i] * dz[i]) / (1 + z[i]) - below[i]
        pull[i] = z[i] - weight[i] * (d_above[i] - d_below[i])
    step = _solve(factor, np.dot(predictors, pull))
    moved = np.dot(step, predictors)
    for i in range(len(z)):
        dz[i] = -weight[i] * (moved[i] + d_above[i] - d_below[i])
        d_above[i] += above[i] * dz[i] / (1 - z[i])
        d_below[i] -= below[i] * dz[i] / (1 + z[i])
        pull[i] = max(dz[i] / (1 - z[i]), -dz[i] / (1 + z[i]))
        moved[i] = max(-d_above[i] / above[i], -d_below[i] / below[i])
    primal = dual = SHORT_OF_EDGE
    for i in range(len(z)):
        primal, dual = max(primal, moved[i]), max(dual, pull[i])
    return step, SHORT_OF_EDGE / primal, SHORT_OF_EDGE / dual


@kernel
def _cholesky(matrix: Matrix) -> Matrix:
    """In place. A pivot lost to rounding becomes infinite, which holds that coefficient still."""
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i + 1):
            other, rest = matrix[j], row[j]
            for k in range(j):
                rest -= row[k] * other[k]
            if j < i:
                row[j] = rest / other[j]
            else:
                row[j] = np.sqrt(rest) if rest > 1e-15 * row[j] else np.inf
    return matrix


@kernel
def _solve(factor: Matrix, values: Vector) -> Vector:
    for i in range(len(values)):
        row, rest = factor[i], values[i]
        for k in range(i):
            rest -= row[k] * values[k]
        values[i] = rest / row[i]
    for i in range(len(values) - 1, -1, -1):
        row = factor[i]
        values[i] = solved = values[i] / row[i]
        for k in range(i):
            values[k] -= row[k] * solved
    return values
