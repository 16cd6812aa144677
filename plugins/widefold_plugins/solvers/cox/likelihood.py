"""Cox's partial likelihood, with Efron's rule for ties. Rows run from the latest time to the earliest."""

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel

MOST_STEPS, CONVERGED = 40, 1e-13
STILL_MOVING = 0.01
"""A standardized coefficient whose steps stay this long, once the likelihood is flat, has no end."""
WIDEST = 300
"""Nor has one that spreads the log hazards this far, where the smaller risks begin to round to zero."""
NEGLIGIBLE = 1e-11


@kernel
def _expand(
    columns: Matrix, events: Mask, ends: Indices, fresh: Mask, weights: Vector, slope: Vector, curve: Matrix
) -> float:
    """The log likelihood. It fills in the slope, and the lower half of the information.

    `ends` closes each run of tied rows, and `fresh` marks the runs that begin a stratum.
    """
    n, k = columns.shape
    scores = np.zeros(n)
    for i in range(n):
        for a in range(k):
            scores[i] += columns[i, a] * weights[a]
    scores -= scores.max()
    at_risk, dying, mean = np.zeros((k + 1, k)), np.zeros((k + 1, k)), np.zeros(k)
    slope[:], curve[:], likelihood, total, start = 0, 0, 0.0, 0.0, 0
    for run, end in enumerate(ends):
        if fresh[run]:
            at_risk[:], total = 0, 0.0
        deaths, lost = 0, 0.0
        for i in range(start, end):
            risk = np.exp(scores[i]) + 1e-300
            _add(at_risk, columns[i], risk)
            total += risk
            if events[i]:
                _add(dying, columns[i], risk)
                deaths, lost, likelihood = deaths + 1, lost + risk, likelihood + scores[i]
                for a in range(k):
                    slope[a] += columns[i, a]
        for gone in range(deaths):
            share = gone / deaths
            scale = 1 / (total - share * lost)
            likelihood += np.log(scale)
            for a in range(k):
                mean[a] = (at_risk[k, a] - share * dying[k, a]) * scale
                slope[a] -= mean[a]
                for b in range(a + 1):
                    curve[a, b] += (at_risk[a, b] - share * dying[a, b]) * scale - mean[a] * mean[b]
        if deaths:
            dying[:] = 0
        start = end
    return likelihood


@kernel
def _add(moments: Matrix, row: Vector, risk: float) -> None:
    """The products of the row's values, and in the last row the values themselves."""
    for a in range(len(row)):
        moments[len(row), a] += risk * row[a]
        for b in range(a + 1):
            moments[a, b] += risk * row[a] * row[b]


@kernel
def _solve(curve: Matrix, slope: Vector) -> Vector:
    """Newton's step, by elimination in place. A column with no information of its own stays where it is."""
    k, step = len(slope), slope.copy()
    for a in range(k):
        if curve[a, a] <= NEGLIGIBLE:
            curve[a, a] = np.inf
        for b in range(a + 1, k):
            factor = curve[b, a] / curve[a, a]
            step[b] -= factor * step[a]
            for c in range(a + 1, b + 1):
                curve[b, c] -= factor * curve[c, a]
    for a in range(k - 1, -1, -1):
        for b in range(a + 1, k):
            step[a] -= curve[b, a] * step[b]
        step[a] /= curve[a, a]
    return step


@kernel
def fit(columns: Matrix, events: Mask, ends: Indices, fresh: Mask, weights: Vector) -> tuple[float, float]:
    """Moves the weights to the maximum. Gives the last one, infinite if it has no end, and its error."""
    k = len(weights)
    slope, curve, step, best = np.empty(k), np.empty((k, k)), np.zeros(k), -np.inf
    for _ in range(MOST_STEPS):
        likelihood = _expand(columns, events, ends, fresh, weights, slope, curve)
        if likelihood < best - NEGLIGIBLE:
            step /= 2
            weights -= step
            continue
        best, step = likelihood, _solve(curve, slope)
        weights += step
        if (step * slope).sum() < CONVERGED:
            break
    spread = abs(weights[-1]) * np.ptp(columns[:, -1])
    if abs(step[-1]) > STILL_MOVING or spread > WIDEST or np.isinf(curve[-1, -1]):
        return np.inf * weights[-1], np.nan
    return weights[-1], 1 / np.sqrt(curve[-1, -1])


@kernel
def fit_each(x: Matrix, nuisance: Matrix, events: Mask, ends: Indices, fresh: Mask, start: Vector) -> Matrix:
    """The coefficient and the standard error of each column of `x`, beside the nuisance columns."""
    found, columns = np.empty((2, x.shape[1])), np.empty((len(x), len(start) + 1))
    weights = np.empty(len(start) + 1)
    for i in range(len(x)):
        for a in range(len(start)):
            columns[i, a] = nuisance[i, a]
    for j in range(x.shape[1]):
        for i in range(len(x)):
            columns[i, -1] = x[i, j]
        for a in range(len(weights)):
            weights[a] = start[a] if a < len(start) else 0.0
        found[0, j], found[1, j] = fit(columns, events, ends, fresh, weights)
    return found
