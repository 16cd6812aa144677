"""Looks for batches that track the class, which would make any result misleading."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import Indices

NOTABLE_ASSOCIATION = 0.3


@dataclass(frozen=True)
class BatchTable:
    batches: tuple[str, ...]
    classes: tuple[str, ...]
    counts: Indices

    @classmethod
    def of(cls, data: Data) -> Self | None:
        strata = data.labels.strata() if data.labels and data.labels.classes else None
        if not data.batch or not strata or len(strata.levels) < 2:
            return None
        counts = np.zeros((len(data.batch.levels), len(strata.levels)), np.int64)
        np.add.at(counts, (data.batch.codes, strata.codes), 1)
        return cls(data.batch.levels, strata.levels, counts)

    @property
    def is_uneven(self) -> bool:
        return self.association() >= NOTABLE_ASSOCIATION

    def association(self) -> float:
        """Cramér's V with Bergsma's correction for small samples: 0 is none, 1 is complete."""
        n, (rows, columns) = self.counts.sum(), self.counts.shape
        expected = np.outer(self.counts.sum(axis=1), self.counts.sum(axis=0)) / n
        excess = ((self.counts - expected) ** 2 / expected).sum() / n - (rows - 1) * (columns - 1) / (n - 1)
        room = min(size - 1 - (size - 1) ** 2 / (n - 1) for size in (rows, columns))
        return float(np.sqrt(max(excess, 0) / room)) if room > 0 else 0.0

    def notes(self) -> list[str]:
        """Refuses a batch that determines the class, and warns of one that tracks it."""
        if (np.count_nonzero(self.counts, axis=1) == 1).all():
            raise InputError(
                f"batch determines class, so no method can tell the two apart:\n{self}\n"
                "The study needs at least one batch that holds more than one class."
            )
        if not self.is_uneven:
            return []
        return [
            f"Batch and class are associated (Cramér's V {self.association():.2f}). Compare the score "
            "with the batch-only baseline, and consider using `keep` to analyse only batches that hold "
            "every class."
        ]

    def by_name(self) -> dict[str, dict[str, int]]:
        rows = zip(self.batches, self.counts.tolist(), strict=True)
        return {batch: dict(zip(self.classes, counts, strict=True)) for batch, counts in rows}

    def __str__(self) -> str:
        rows = [
            ("batch", *self.classes),
            *((b, *map(str, c)) for b, c in zip(self.batches, self.counts, strict=True)),
        ]
        width = max(len(cell) for row in rows for cell in row) + 2
        return "\n".join("".join(cell.rjust(width) for cell in row) for row in rows)
