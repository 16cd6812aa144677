"""Which samples belong together, and so what may be split or exchanged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold import _core
from widefold.numerics.arrays import Indices, Mask
from widefold.numerics.factor import Factor


@dataclass(frozen=True, eq=False)
class Units:
    batches: Indices
    """Each sample's batch. Labels are exchanged only within one."""
    groups: Indices
    """Each sample's group. A group is never split between folds."""
    seed: int = 0

    @classmethod
    def of(cls, count: int, batch: Factor | None = None, group: Factor | None = None, seed: int = 0) -> Self:
        batches = batch.codes if batch else np.zeros(count, np.int64)
        return cls(batches, group.codes if group else np.arange(count), seed)

    def rows(self, rows: Indices | Mask) -> "Units":
        return Units(self.batches[rows], self.groups[rows], self.seed)

    def independent_count(self) -> float:
        """Kish's count, as if the samples of a group said the same thing."""
        return float(len(self.groups) ** 2 / (np.bincount(self.groups) ** 2).sum())

    def in_strata(self, strata: Indices) -> _core.Samples:
        """The samples as the Rust core splits and permutes them."""
        return _core.Samples(strata.tolist(), self.batches.tolist(), self.groups.tolist())
