"""Each feature's centre and spread, accurate under a huge offset and exact for a constant."""

import numpy as np

from widefold.numerics.arrays import Matrix, Vector
from widefold.numerics.blocks import column_blocks
from widefold.numerics.kernels import kernel

STRIP = 32


@kernel
def column_means(x: Matrix) -> Vector:
    first, total = x[0], np.zeros(x.shape[1])
    for i in range(1, len(x)):
        row = x[i]
        for j in range(len(row)):
            total[j] += _difference(row[j], first[j])
    return first + total / len(x)


@kernel
def sums_of_squares(x: Matrix, centre: Vector) -> Vector:
    total = np.zeros(x.shape[1])
    for i in range(len(x)):
        row = x[i]
        for j in range(len(row)):
            total[j] += (row[j] - centre[j]) ** 2
    return total


@kernel
def means_and_squares(x: Matrix) -> tuple[Vector, Vector]:
    """The means, and the sums of squares about them, in one pass that measures from the first row."""
    n, first, total, squares = len(x), x[0], np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for i in range(1, n, 4):
        # Four rows at a time spare memory traffic. Past the end the first row stands in, and adds nothing.
        rows = x[i], x[i + 1 if i + 1 < n else 0], x[i + 2 if i + 2 < n else 0], x[i + 3 if i + 3 < n else 0]
        for j in range(len(first)):
            a, b = _difference(rows[0][j], first[j]), _difference(rows[1][j], first[j])
            c, d = _difference(rows[2][j], first[j]), _difference(rows[3][j], first[j])
            total[j] += a + b + c + d
            squares[j] += a * a + b * b + c * c + d * d
    for j in range(len(total)):
        squares[j] -= total[j] ** 2 / n
        total[j] = first[j] + total[j] / n
    return total, squares


@kernel
def observed_moments(x: Matrix) -> tuple[Vector, Vector, Vector]:
    """The count, mean and variance (divisor: the count) of the values that are not missing."""
    count, mean, squares = np.zeros(x.shape[1]), np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for i in range(len(x)):
        row = x[i]
        for j in range(len(row)):
            missing = np.isnan(row[j])
            count[j] += 0.0 if missing else 1.0
            deviation = 0.0 if missing else row[j] - mean[j]
            step = deviation / max(count[j], 1.0)
            mean[j] += step
            squares[j] += deviation * (deviation - step)
    for j in range(len(squares)):
        squares[j] /= max(count[j], 1.0)
    return count, mean, squares


@kernel
def _difference(a: float, b: float) -> float:
    """Written with a comparison, which keeps the compiler from regrouping the sum around it."""
    return 0.0 if a == b else a - b


@kernel
def _rescale(x: Matrix, first: int, centre: Vector, factor: Vector, out: Matrix) -> None:
    for i in range(len(x)):
        row, target = x[i, first:], out[i]
        for j in range(len(target)):
            target[j] = (row[j] - centre[j]) * factor[j]


def rescaled(x: Matrix, centre: Vector, factor: Vector, columns: slice = slice(None)) -> Matrix:
    """(x - centre) * factor in one pass, for all the columns or a run of them."""
    out = np.empty(x[:, columns].shape)
    _rescale(x, columns.start or 0, centre[columns], factor[columns], out)
    return out


@kernel
def centred_transpose(x: Matrix, others: Matrix, centre: Vector) -> Matrix:
    """Features by the rows of `x` and then of `others`. A narrow strip at a time stays in the cache."""
    turned = np.empty((x.shape[1], len(x) + len(others)))
    for start in range(0, x.shape[1], STRIP):
        strip, middle = turned[start : start + STRIP], centre[start : start + STRIP]
        for i in range(turned.shape[1]):
            row = x[i, start:] if i < len(x) else others[i - len(x), start:]
            for j in range(len(strip)):
                strip[j, i] = row[j] - middle[j]
    return turned


def column_medians(x: Matrix) -> Vector:
    """Of the values that are not missing; NaN if all are. Far quicker than numpy's nanmedian."""
    medians = np.empty(x.shape[1])
    for columns in column_blocks(x.shape):
        block = x[:, columns].T.copy()
        block.sort(axis=1)
        # Missing values sort last.
        observed, rows = np.count_nonzero(~np.isnan(block), axis=1), np.arange(len(block))
        medians[columns] = (block[rows, (observed - 1) // 2] + block[rows, observed // 2]) / 2
    return medians


def reciprocal(values: Vector) -> Vector:
    """1 / values, and 0 for 0, so that a constant feature stays constant."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def unit_columns(x: Matrix) -> Matrix:
    """Centred columns of length one; a constant column becomes zero."""
    centre, squares = means_and_squares(x)
    return rescaled(x, centre, reciprocal(np.sqrt(squares)))
