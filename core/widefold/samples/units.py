"""Which samples belong together, and so what may be split or exchanged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widefold import _core
from widefold.numerics.arrays import Indices, Mask
from widefold.numerics.factor import Factor

# Folds share training samples, so a cross-validated score varies more than a binomial one.
CROSS_VALIDATED = 1.5


@dataclass(frozen=True, eq=False)
class Units:
    batches: Indices
    """Each sample's batch. Labels are exchanged only within one."""
    groups: Indices
    """Each sample's group. A group is never split between folds, and those of its samples that share a
    label are one unit, which keeps one label in every permutation."""
    seed: int = 0
    inflation: float = CROSS_VALIDATED
    """How much more their scores vary than those of independent samples."""

    @classmethod
    def of(cls, count: int, batch: Factor | None = None, group: Factor | None = None, seed: int = 0) -> Self:
        batches = batch.codes if batch else np.zeros(count, np.int64)
        return cls(batches, group.codes if group else np.arange(count), seed)

    def rows(self, rows: Indices | Mask) -> "Units":
        return replace(self, batches=self.batches[rows], groups=self.groups[rows])

    def independent_count(self) -> float:
        """Kish's count, as if the samples of a group said the same thing."""
        return float(len(self.groups) ** 2 / (np.bincount(self.groups) ** 2).sum())

    def effective_size(self) -> float:
        return self.independent_count() / self.inflation

    def resamples(self, count: int) -> Iterator[Indices]:
        """The samples of as many groups, drawn with replacement."""
        order, sizes = np.argsort(self.groups, kind="stable"), np.unique(self.groups, return_counts=True)[1]
        random = np.random.default_rng(self.seed)
        for _ in range(count):
            yield order.repeat(
                np.bincount(random.integers(len(sizes), size=len(sizes)), minlength=len(sizes)).repeat(sizes)
            )

    def in_strata(self, strata: Indices) -> _core.Samples:
        """The samples as the Rust core splits and permutes them."""
        return _core.Samples(strata.tolist(), self.batches.tolist(), self.groups.tolist())
