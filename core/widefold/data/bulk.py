"""The bulk of a matrix's values, in terms that no single cell decides."""

from functools import cached_property

import numpy as np

from widefold.numerics.arrays import Mask, Matrix, Vector
from widefold.numerics.moments import column_medians

MOST_CELLS_READ = 20_000
MOST_SAMPLES_READ = 20
SAMPLES_UNLOGGED = 5
# Even the base 2 logarithm of a mass spectrometer's intensities stays below this.
LARGEST_LOG = 50
USUAL_TOTALS = (1e4, 1e6)
STRAY_SHARE = 0.001
# Files round larger numbers to whole ones, whatever they measure.
SMALL_COUNT = 100
# Rounding to one decimal makes a tenth of any values whole.
WHOLE_IN_COUNTS = 0.25


class Bulk:
    def __init__(self, x: Matrix) -> None:
        """`x` has samples in rows. Evenly spaced ones are read, at evenly spaced features."""
        samples = max(MOST_SAMPLES_READ, MOST_CELLS_READ // max(x.shape[1], 1))
        # An odd step does not fall in with samples that alternate between two conditions.
        self.whole_samples = x[:: ((len(x) - 1) // samples + 1) | 1]
        self.x = self.whole_samples[:, :: (self.whole_samples.size - 1) // MOST_CELLS_READ + 1 or 1]
        self.values = np.sort(self.x[~np.isnan(self.x)])
        self.positive = self.values[self.values > 0]

    def share(self, chosen: Mask) -> float:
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
        often = self.share(small == small.round()) >= WHOLE_IN_COUNTS
        return common and often and not self.negatives and not self.base_of_logs()

    @cached_property
    def totals(self) -> Vector:
        return np.array([np.nansum(sample) for sample in self.whole_samples[:MOST_SAMPLES_READ]])

    def sums_to(self, total: float, least: float) -> bool:
        """Whether most samples do. Features may have been dropped since, down to the share `least`."""
        return bool(np.mean((self.totals >= least * total) & (self.totals <= 1.01 * total)) >= 2 / 3)

    @cached_property
    def floored(self) -> Mask:
        """The cells that hold their sample's lowest value, or zero in a matrix that goes no lower."""
        return self.x <= (np.fmin.reduce(self.x, axis=1, keepdims=True) if self.negatives else 0)

    @cached_property
    def faintest(self) -> float:
        """The typical value of the features that are often at the floor. In counts, about one read."""
        typical = column_medians(np.where(self.floored, np.nan, self.x))
        weights = np.count_nonzero(self.floored, axis=0) * ~np.isnan(typical)
        return float(np.median(np.repeat(typical, weights))) if weights.sum() > 1 else np.nan

    def base_of_logs(self) -> float | None:
        """The base in which these are logs of one plus a count, raw or scaled to a usual total."""
        # A whole number is the logarithm of a whole number too, so only the others tell.
        small = self.positive[(self.positive < 3) & (self.positive != self.positive.round())]
        for base in (2.0, np.e, 10.0) if self.zeros and self.top <= LARGEST_LOG else ():
            counts = base**small
            whole = self.share(np.abs(counts - counts.round().clip(2)) < 0.02) > 0.6
            if whole or np.isclose(self.unlogged_total(base, offset=1), USUAL_TOTALS, rtol=0.002).any():
                return base
        return None

    def unlogged_total(self, base: float, offset: float) -> float:
        """A typical sample's sum, if these are logarithms."""
        samples = self.whole_samples[:SAMPLES_UNLOGGED]
        return float(
            np.median([np.nansum(base ** sample.clip(max=LARGEST_LOG) - offset) for sample in samples])
        )
