"""Notices new data that is on another scale than the training data, such as raw against log."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from widefold.data.bulk import LARGEST_LOG, Bulk
from widefold.data.recognition import assay_of
from widefold.numerics.arrays import Indices, Matrix, Vector

TOLERATED_RATIO = 4.0
# The mean size of a sample's logarithms is seldom above this.
TYPICAL_LOG = 20.0
MOST_FEATURES_READ = 5_000


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    smallest: float
    largest: float
    """The range, over the samples, of a sample's mean absolute value."""
    counts: bool

    @staticmethod
    def thinned(columns: Indices) -> Indices:
        """Those that are read."""
        return columns[:: len(columns) // MOST_FEATURES_READ + 1]

    @classmethod
    def of(cls, x: Matrix) -> Self:
        sizes = _magnitudes(x)
        return cls(
            smallest=sizes.min(),
            largest=sizes.max(),
            counts=_counted(x) and assay_of(x).name == "counts",
        )

    def mismatch(self, x: Matrix) -> str | None:
        """How new samples differ in scale, if they do."""
        if self.counts:
            # Counts differ in depth, which is no change of scale.
            fault = "the model was trained on raw counts, but these are not whole numbers"
            return None if _counted(x) else fault
        size = float(np.median(_magnitudes(x)))
        sizes = (
            f"a typical value is {size:.3g}, against {self.smallest:.3g} to {self.largest:.3g} in training"
        )
        if size > self.largest * TOLERATED_RATIO:
            return f"{sizes}, as if these were raw values and the training data were logs"
        if size < self.smallest / TOLERATED_RATIO and self.largest > TYPICAL_LOG:
            return f"{sizes}, as if these were logs and the training data were raw values"
        if size < self.smallest / TOLERATED_RATIO and self.smallest > TOLERATED_RATIO:
            return f"{sizes}, as if these were centred or scaled and the training data were not"
        return None


def _magnitudes(x: Matrix) -> Vector:
    return np.nansum(np.abs(x), axis=1) / np.count_nonzero(~np.isnan(x), axis=1).clip(1)


def _counted(x: Matrix) -> bool:
    """Whole, or estimated and too large for logarithms."""
    bulk = Bulk(x)
    return bulk.is_counted or ((bulk.is_whole or bulk.top > LARGEST_LOG) and not bulk.negatives)
