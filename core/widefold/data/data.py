"""The matrix and its annotations, as methods receive them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widefold.data.assay import Assay
from widefold.data.storage import ALL, Dense, Part, Storage
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, frozen
from widefold.numerics.blocks import CACHE_CELLS, MEMORY_CELLS, column_blocks
from widefold.numerics.factor import Factor
from widefold.outcomes.labels import Labels
from widefold.samples.covariates import Covariates


class _Values:
    """A field that takes an array or a storage, and gives an array, which is made on first use."""

    def __get__(self, data: "Data | None", owner: object = None) -> Matrix:
        if data is None:
            raise AttributeError("the matrix has no default")
        return data._whole

    def __set__(self, data: "Data", values: Matrix | Storage) -> None:
        vars(data)["_storage"] = values if isinstance(values, Storage) else Dense(values)


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """Samples by features. An annotation is None unless the method's stage declares that it reads it."""

    x: _Values = _Values()
    """All the values: float64, in C order, read-only. `blocks` and `shape` do without this copy."""
    samples: Names  # type: ignore[misc]
    features: Names  # type: ignore[misc]
    labels: Labels | None = None
    batch: Factor | None = None
    group: Factor | None = None
    sheet: Mapping[str, Names] = field(default_factory=dict)
    """The sample sheet's columns, as text; an empty cell is ""."""
    seed: int = 0
    covariates: Covariates | None = None
    annotations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What is known of the features: under each column's name, the text for each feature's id."""
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The levels of each of the sheet's columns that came with an order."""
    assay: Assay | None = None
    """What was measured, whatever the steps have made of it since. None for a bare array."""

    @property
    def storage(self) -> Storage:
        return vars(self)["_storage"]

    @property
    def shape(self) -> tuple[int, int]:
        return self.storage.shape

    @cached_property
    def _whole(self) -> Matrix:
        return frozen(self.storage.block(ALL, ALL), np.float64)

    def blocks(self, budget: int = CACHE_CELLS) -> Iterator[tuple[slice, Matrix]]:
        """Each run of columns with its values, about `budget` cells at a time."""
        return ((run, self.storage.block(ALL, run)) for run in column_blocks(self.shape, budget))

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
        return any(np.isnan(block.min(initial=0)) for _, block in self.blocks(MEMORY_CELLS))

    @cached_property
    def missing_count(self) -> int:
        return sum(int(np.count_nonzero(np.isnan(block))) for _, block in self.blocks(MEMORY_CELLS))

    @cached_property
    def varying(self) -> Mask:
        """The features that are not constant."""
        # The first few rows settle nearly every feature.
        first = self.storage.block(slice(4), ALL)
        varying = (first != first[0]).any(axis=0)
        undecided = np.flatnonzero(~varying)
        varying[undecided] = (self.storage.block(ALL, undecided) != first[0, undecided]).any(axis=0)
        return frozen(varying)

    def rows(self, rows: Indices) -> Self:
        return self._derived(
            x=self.storage.block(rows, ALL),
            samples=self.samples[rows],
            labels=self.labels and self.labels.rows(rows),
            batch=self.batch and self.batch.rows(rows),
            group=self.group and self.group.rows(rows),
            covariates=self.covariates and self.covariates.rows(rows),
            sheet={name: column[rows] for name, column in self.sheet.items()},
        )

    def columns(self, columns: Part) -> Self:
        return self.with_matrix(self.storage.block(ALL, columns), self.features[columns])

    def with_matrix(self, x: Matrix, features: Names) -> Self:
        """The same samples with other values, which are missing only if some of these are."""
        return self._derived(x=x, features=features)

    def with_labels(self, labels: Labels) -> Self:
        return self._derived(labels=labels)

    def showing(self, *, response: bool = False, batch: bool = False) -> Self:
        """The same matrix with only these annotations."""
        labels, batches = self.labels if response else None, self.batch if batch else None
        return self._derived(labels=labels, batch=batches, group=None, sheet={}, covariates=None)

    def _derived(self, **changes: Any) -> Self:
        """A copy that is spared looking for missing values where there can be none."""
        derived = replace(self, **{"x": self.storage, **changes})
        if not self.has_missing or "x" not in changes:
            vars(derived)["has_missing"] = self.has_missing
        return derived
