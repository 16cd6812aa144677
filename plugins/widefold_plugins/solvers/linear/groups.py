"""Means of groups of samples, and deviations from them."""

import numpy as np

from widefold import Indices, Matrix, kernel


class Groups:
    def __init__(self, codes: Indices) -> None:
        _, self.codes, self.sizes = np.unique(codes, return_inverse=True, return_counts=True)

    def means(self, values: Matrix) -> Matrix:
        totals = np.zeros((len(self.sizes), values.shape[1]))
        _add_rows(np.require(values, requirements=["C", "W"]), self.codes, totals)
        return totals / self.sizes[:, None]

    def deviations(self, values: Matrix) -> Matrix:
        return values - self.means(values)[self.codes]


@kernel
def _add_rows(values: Matrix, codes: Indices, totals: Matrix) -> None:
    for i in range(len(values)):
        row, total = values[i], totals[codes[i]]
        for j in range(len(row)):
            total[j] += row[j]
