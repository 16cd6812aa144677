"""The bulk of a matrix's values, in terms that no single cell decides."""

from functools import cached_property

import numpy as np

from widefold.numerics.arrays import Matrix, Vector
from widefold.numerics.moments import column_medians

MOST_CELLS_READ = 500_000
FEWEST_FEATURES_READ = 1_000
SAMPLES_SUMMED = 15
STRAY_SHARE = 0.001
# Files round larger numbers to whole ones, whatever they measure.
SMALL_COUNT = 100
# Rounding to one decimal makes a tenth of any values whole. Of kallisto's small counts, half are.
WHOLE_IN_COUNTS = 0.25


def thinned(x: Matrix) -> Matrix:
    """Evenly spaced features of every sample."""
    return x[:, :: min(x.size // MOST_CELLS_READ, x.shape[1] // FEWEST_FEATURES_READ) + 1]


class Bulk:
    def __init__(self, x: Matrix) -> None:
        """`x` has samples in rows."""
        self.x = thinned(x)
        self.whole_samples = x[:: len(x) // SAMPLES_SUMMED + 1]
        self.values = np.sort(self.x[~np.isnan(self.x)])
        self.positive = self.values[self.values > 0]

    def share(self, chosen: np.ndarray) -> float:
        """Of the values that a mask chooses; 0 if they are so few as to be strays."""
        count = np.count_nonzero(chosen)
        return count / len(chosen) if count > max(1, STRAY_SHARE * len(self.positive)) else 0.0

    def quantile(self, share: float) -> float:
        """Of the positive values, of which the smallest and the largest never count."""
        if len(self.positive) < 3:
            return 0.0
        return float(self.positive[np.clip(int(share * len(self.positive)), 1, len(self.positive) - 2)])

    @property
    def low(self) -> float:
        return self.quantile(0.01)

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def top(self) -> float:
        return self.quantile(1 - STRAY_SHARE)

    @cached_property
    def zeros(self) -> float:
        return self.share(self.values == 0)

    @cached_property
    def negatives(self) -> float:
        return self.share(self.values < 0)

    @cached_property
    def is_whole(self) -> bool:
        return not self.share(self.values != self.values.round())

    @property
    def is_counted(self) -> bool:
        """Whether the small values are whole far more often than rounding would make them."""
        small = self.positive[self.positive < SMALL_COUNT]
        common = len(small) >= 0.01 * len(self.positive)
        return common and not self.negatives and self.share(small == small.round()) >= WHOLE_IN_COUNTS

    @cached_property
    def totals(self) -> Vector:
        return np.array([np.nansum(sample) for sample in self.whole_samples])

    def sums_to(self, total: float, least: float) -> bool:
        """Whether most samples do. Features may have been dropped since, down to the share `least`."""
        return bool(np.mean((self.totals >= least * total) & (self.totals <= 1.01 * total)) >= 2 / 3)

    @cached_property
    def floored(self) -> np.ndarray:
        """The cells that hold their sample's lowest value, or zero in a matrix that goes no lower."""
        return self.x <= (np.fmin.reduce(self.x, axis=1, keepdims=True) if self.negatives else 0)

    @cached_property
    def faintest(self) -> float:
        """The typical value of the features that are often at the floor. In counts, about one read."""
        typical = column_medians(np.where(self.floored, np.nan, self.x))
        weights = np.count_nonzero(self.floored, axis=0) * ~np.isnan(typical)
        return float(np.median(np.repeat(typical, weights))) if weights.sum() > 1 else np.nan

    def base_of_logs(self) -> float | None:
        """The base in which these are logarithms of one plus a count, or of parts per million."""
        small = self.positive[self.positive < 3]
        for base in (2.0, np.e, 10.0):
            counts = base**small
            if self.share(np.abs(counts - counts.round()) < 0.02) > 0.6 and self.zeros:
                return base
            totals = [np.nansum(base ** sample.clip(max=50) - 1) for sample in self.whole_samples]
            if abs(np.median(totals) / 1e6 - 1) < 0.002:
                return base
        return None
