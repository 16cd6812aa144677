"""Sums and means of groups of samples, and deviations from them."""

import numpy as np

from widefold import Indices, Matrix, kernel


class Groups:
    def __init__(self, codes: Indices) -> None:
        _, self.codes, self.sizes = np.unique(codes, return_inverse=True, return_counts=True)

    @property
    def firsts(self) -> Indices:
        """Each group's first sample."""
        return np.unique(self.codes, return_index=True)[1]

    def sums(self, values: Matrix) -> Matrix:
        totals = np.zeros((len(self.sizes), values.shape[1]))
        _add_rows(np.require(values, requirements=["C", "W"]), self.codes, totals)
        return totals

    def means(self, values: Matrix) -> Matrix:
        return self.sums(values) / self.sizes[:, None]

    def pooled(self, values: Matrix, summed: bool) -> Matrix:
        """Sums or means, in which a missing value counts as the mean of its group's other values."""
        totals, sizes = self.sums(values), self.sizes[:, None]
        if np.isnan(totals).any():
            present = self.sums(np.isfinite(values) * 1.0)
            totals = self.sums(np.nan_to_num(values)) * (sizes / np.where(present, present, np.nan))
        return totals if summed else totals / sizes

    def deviations(self, values: Matrix) -> Matrix:
        return values - self.means(values)[self.codes]


@kernel
def _add_rows(values: Matrix, codes: Indices, totals: Matrix) -> None:
    for i in range(len(values)):
        row, total = values[i], totals[codes[i]]
        for j in range(len(row)):
            total[j] += row[j]
