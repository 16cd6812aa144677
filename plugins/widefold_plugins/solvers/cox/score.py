"""Products with the information matrix of the units' log hazards, which is never formed.

It is the diagonal of their expected events, less the square of each event's shares of its risk set.
Rows, `ends` and `fresh` are as in `likelihood.py`.
"""

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel


def information_times(
    columns: Matrix, risks: Vector, events: Mask, ends: Indices, fresh: Mask
) -> tuple[Vector, Matrix]:
    """Each unit's expected events, and the information times the columns."""
    sums = _over_risk_sets(np.insert(columns, 0, 1, axis=1), risks, events, ends, fresh) * risks[:, None]
    expected = sums[:, 0].copy()
    return expected, expected[:, None] * columns - sums[:, 1:]


@kernel
def _over_risk_sets(columns: Matrix, risks: Vector, events: Mask, ends: Indices, fresh: Mask) -> Matrix:
    """For each unit, the sum over the events that it was at risk for of their hazard times their means."""
    width = columns.shape[1]
    sums, steps, at_risk = np.zeros(columns.shape), np.zeros((len(ends), width)), np.zeros(width)
    for run, end in enumerate(ends):
        start, dying, deaths = ends[run - 1] if run else 0, np.zeros(width), 0
        at_risk *= not fresh[run]
        for i in range(start, end):
            deaths += events[i]
            for a in range(width):
                at_risk[a] += risks[i] * columns[i, a]
                dying[a] += risks[i] * columns[i, a] * events[i]
        for gone in range(deaths):
            share = gone / deaths
            total = at_risk[0] - share * dying[0]
            for a in range(width):
                step = (at_risk[a] - share * dying[a]) / total / total
                steps[run, a] += step
                for i in range(start, end):
                    sums[i, a] -= share * step * events[i]
    for run in range(len(ends) - 1, -1, -1):
        for a in range(width):
            if run + 1 < len(ends) and not fresh[run + 1]:
                steps[run, a] += steps[run + 1, a]
            for i in range(ends[run - 1] if run else 0, ends[run]):
                sums[i, a] += steps[run, a]
    return sums


@kernel
def quadratic_forms(
    x: Matrix, orders: Indices, risks: Vector, expected: Vector, events: Mask, ends: Indices, fresh: Mask
) -> Matrix:
    """Orders by features: the information in each feature, with its rows taken in that order."""
    width = x.shape[1]
    forms, at_risk, dying = np.zeros((len(orders), width)), np.zeros(width), np.zeros(width)
    for number in range(len(orders)):
        form, start, total = forms[number], 0, 0.0
        for run, end in enumerate(ends):
            if fresh[run]:
                at_risk[:], total = 0, 0.0
            deaths, lost = 0, 0.0
            for i in range(start, end):
                row, risk, weight = x[orders[number, i]], risks[i], expected[i]
                total += risk
                for j in range(width):
                    at_risk[j] += risk * row[j]
                    form[j] += weight * row[j] ** 2
                if events[i]:
                    for j in range(width):
                        dying[j] = dying[j] * (deaths > 0) + risk * row[j]
                    deaths, lost = deaths + 1, lost + risk
            for gone in range(deaths):
                share = gone / deaths
                scale = 1 / (total - share * lost)
                for j in range(width):
                    form[j] -= ((at_risk[j] - share * dying[j]) * scale) ** 2
            start = end
    return forms
