"""Negative binomial regression with a log link, for every feature, by Newton's method."""

from dataclasses import dataclass

import numpy as np

from widefold import Indices, Matrix, Vector, kernel

MOST_STEPS = 100
CONVERGED = 1e-4
"""The fall in deviance that the last step promises. What is left after it is about its square."""
SAFE_STEP = 1.5
"""No Newton step that moves the log means by less than this can raise the deviance."""
ALIASED = 1e-10


@dataclass(frozen=True, eq=False)
class CountFit:
    means: Matrix
    """Features by units."""
    moves: Matrix
    """Features by columns: the coefficients, less those of the start. NaN if a column adds nothing."""
    deviance: Vector
    pearson: Vector
    """Pearson's chi-square."""
    dof: Vector
    """Zeros that are fitted exactly say nothing of the noise, and do not count."""
    log_determinant: Vector
    """Of the information."""
    last_information: Vector
    """One over the variance of the last coefficient."""

    def scatter(self, sparse: bool) -> Vector:
        """The variance, over what the model expects. The deviance of sparse counts hardly shows it."""
        return (self.pearson if sparse else self.deviance) / self.dof.clip(1)


def fit_counts(
    counts: Matrix, start: Matrix, dispersions: Vector, columns: Matrix, blocks: Indices
) -> CountFit:
    """Features by units. The logarithms of the means move from the start's, along the columns and by a
    level for each block. So the start holds any offset, and a count that starts at zero is left out."""
    means, moves = np.array(start, order="C"), np.zeros((len(counts), columns.shape[1]))
    found = np.empty((5, len(counts)))
    counts = np.require(counts, requirements=["C", "W"])
    _fit_each(counts, means, dispersions, np.array(columns.T, order="C"), blocks.copy(), moves, found)
    return CountFit(means, moves, *found)


@kernel
def _fit_each(
    counts: Matrix,
    means: Matrix,
    dispersions: Vector,
    columns: Matrix,
    blocks: Indices,
    moves: Matrix,
    found: Matrix,
) -> None:
    size, units = columns.shape
    weights, slopes, change = np.empty(units), np.empty(units), np.empty(units)
    totals, levels = np.empty(blocks.max() + 1), np.empty(blocks.max() + 1)
    centred, lower, step = np.empty((size, units)), np.empty((size, size)), np.empty(size)
    for feature in range(len(counts)):
        y, mean, dispersion = counts[feature], means[feature], dispersions[feature]
        for _ in range(MOST_STEPS):
            for i in range(units):
                damping = 1 / (1 + dispersion * mean[i])
                weights[i] = mean[i] * (1 + dispersion * y[i]) * damping**2
                slopes[i] = (y[i] - mean[i]) * damping
            _factorise(columns, blocks, weights, totals, levels, centred, lower)
            promised = _newton_step(centred, blocks, slopes, totals, levels, lower, step, change)
            largest = 0.0
            for i in range(units):
                largest = max(largest, abs(change[i]))
            scale = 1.0 if largest < SAFE_STEP else np.log1p(largest) / largest
            for i in range(units):
                mean[i] *= np.exp(scale * change[i])
            for j in range(size):
                moves[feature, j] += scale * step[j]
            if promised < CONVERGED:
                break

        deviance, pearson, dof, log_determinant = 0.0, 0.0, 0, 0.0
        for i in range(units):
            informs = y[i] > 0 or mean[i] > CONVERGED
            weights[i] = informs * mean[i] / (1 + dispersion * mean[i])
            dof += informs
            pearson += weights[i] * (y[i] / mean[i] - 1) ** 2 if informs else 0.0
            deviance -= (y[i] + 1 / dispersion) * np.log((1 + dispersion * y[i]) / (1 + dispersion * mean[i]))
            deviance += y[i] * np.log(y[i] / mean[i]) if y[i] > 0 else 0.0
        _factorise(columns, blocks, weights, totals, levels, centred, lower)
        for total in totals:
            if total > 0:
                dof, log_determinant = dof - 1, log_determinant + np.log(total)
        for j in range(size):
            if lower[j, j] > 0:
                dof, log_determinant = dof - 1, log_determinant + 2 * np.log(lower[j, j])
            else:
                moves[feature, j] = np.nan
        found[0, feature], found[1, feature] = max(2 * deviance, 0.0), pearson
        found[2, feature], found[3, feature] = dof, log_determinant
        found[4, feature] = lower[-1, -1] ** 2 if size else np.nan


@kernel
def _factorise(
    columns: Matrix,
    blocks: Indices,
    weights: Vector,
    totals: Vector,
    levels: Vector,
    centred: Matrix,
    lower: Matrix,
) -> None:
    """Centres the columns in each block, which takes the blocks out of the equations, and gives the
    Cholesky factor of their weighted products. A column that adds nothing leaves zeros in it."""
    size, units = columns.shape
    _block_sums(weights, blocks, totals)
    for j in range(size):
        whole = 0.0
        for i in range(units):
            centred[j, i] = weights[i] * columns[j, i]
            whole += centred[j, i] * columns[j, i]
        _block_sums(centred[j], blocks, levels)
        for block in range(len(totals)):
            levels[block] = levels[block] / totals[block] if totals[block] > 0 else 0.0
        for i in range(units):
            centred[j, i] = columns[j, i] - levels[blocks[i]]
        for k in range(j + 1):
            product = 0.0
            for i in range(units):
                product += weights[i] * centred[j, i] * centred[k, i]
            for m in range(k):
                product -= lower[j, m] * lower[k, m]
            if k < j:
                lower[j, k] = product / lower[k, k] if lower[k, k] > 0 else 0.0
            else:
                lower[j, j] = np.sqrt(product) if product > ALIASED * whole else 0.0


@kernel
def _newton_step(
    centred: Matrix,
    blocks: Indices,
    slopes: Vector,
    totals: Vector,
    levels: Vector,
    lower: Matrix,
    step: Vector,
    change: Vector,
) -> float:
    """Fills in the coefficients' step and the log means' change. Gives the fall that it promises."""
    size, units = centred.shape
    _block_sums(slopes, blocks, levels)
    for block in range(len(totals)):
        levels[block] = levels[block] / totals[block] if totals[block] > 0 else 0.0
    for i in range(units):
        change[i] = levels[blocks[i]]
    for j in range(size):
        left = 0.0
        for i in range(units):
            left += centred[j, i] * slopes[i]
        for k in range(j):
            left -= lower[j, k] * step[k]
        step[j] = left / lower[j, j] if lower[j, j] > 0 else 0.0
    for j in range(size - 1, -1, -1):
        left = step[j]
        for k in range(j + 1, size):
            left -= lower[k, j] * step[k]
        step[j] = left / lower[j, j] if lower[j, j] > 0 else 0.0
        for i in range(units):
            change[i] += step[j] * centred[j, i]
    promised = 0.0
    for i in range(units):
        promised += change[i] * slopes[i]
    return promised


@kernel
def _block_sums(values: Vector, blocks: Indices, sums: Vector) -> None:
    if len(sums) == 1:
        total = 0.0
        for i in range(len(values)):
            total += values[i]
        sums[0] = total
        return
    sums[:] = 0
    for i in range(len(values)):
        sums[blocks[i]] += values[i]
