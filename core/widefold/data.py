"""The matrix and its annotations, as methods receive them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widefold.arrays import Indices, Mask, Matrix, Names, as_names, frozen
from widefold.labels import Labels

CELLS_PER_SLAB = 2**16


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical column. Every level occurs at least once."""

    codes: Indices
    levels: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        levels, codes = np.unique(as_names(list(values)), return_inverse=True)
        return cls(frozen(codes, np.int64), tuple(levels))

    def names(self) -> Names:
        """Each sample's level."""
        return as_names(self.levels)[self.codes]

    def rows(self, rows: Indices) -> Self:
        return self.of(self.names()[rows])


@dataclass(frozen=True, eq=False)
class Data:
    """Samples by features. An annotation is None unless the method's stage declares that it reads it."""

    x: Matrix
    """float64, in C order, read-only."""
    samples: Names
    features: Names
    labels: Labels | None = None
    batch: Factor | None = None
    group: Factor | None = None
    sheet: Mapping[str, Names] = field(default_factory=dict)
    """The sample sheet's columns, as text; an empty cell is ""."""
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", frozen(self.x, np.float64))

    @property
    def response(self) -> Labels:
        """The response as a stack of one."""
        if self.labels is None:
            raise AttributeError("the response is not given to this stage, nor to any `apply`")
        return self.labels

    @property
    def y(self) -> NDArray[Any]:
        """Each sample's class code, or its value of a numeric response."""
        return self.response.values[0]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.response.classes

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.x.min(initial=0)))

    @cached_property
    def varying(self) -> Mask:
        """The features that are not constant."""
        # The first few rows settle nearly every feature.
        varying = (self.x[1:4] != self.x[0]).any(axis=0)
        undecided = np.flatnonzero(~varying)
        varying[undecided] = (self.x[:, undecided] != self.x[0, undecided]).any(axis=0)
        return frozen(varying)

    def slabs(self) -> list[slice]:
        """The columns in runs small enough that a copy of one stays in the processor's cache."""
        width = max(CELLS_PER_SLAB // len(self.x), 256)
        return [slice(start, start + width) for start in range(0, self.x.shape[1], width)]

    def rows(self, rows: Indices) -> Self:
        return self._derived(
            x=self.x[rows],
            samples=self.samples[rows],
            labels=self.labels and self.labels.rows(rows),
            batch=self.batch and self.batch.rows(rows),
            group=self.group and self.group.rows(rows),
            sheet={name: column[rows] for name, column in self.sheet.items()},
        )

    def columns(self, columns: Indices) -> Self:
        return self.with_matrix(self.x.take(columns, axis=1), self.features[columns])

    def with_matrix(self, x: Matrix, features: Names) -> Self:
        """The same samples with other values, which are missing only if some of these are."""
        return self._derived(x=x, features=features)

    def showing(self, *, response: bool = False, batch: bool = False) -> Self:
        """The same matrix with only these annotations."""
        labels, batches = self.labels if response else None, self.batch if batch else None
        return self._derived(labels=labels, batch=batches, group=None, sheet={})

    def _derived(self, **changes: Any) -> Self:
        """A copy that is spared looking for missing values where there can be none."""
        derived = replace(self, **changes)
        if not self.has_missing or "x" not in changes:
            vars(derived)["has_missing"] = self.has_missing
        return derived
