"""Responses, in stacks, with the folds and permutations that are valid for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widefold import _core
from widefold.numerics.arrays import Indices, Mask, Matrix, frozen
from widefold.numerics.factor import Factor
from widefold.outcomes.classes import Classes
from widefold.outcomes.measure import Values
from widefold.outcomes.outcome import Outcome
from widefold.samples.units import Units


@dataclass(frozen=True, eq=False)
class Labels:
    """A stack of label vectors for the same samples: the observed one, or permutations of it."""

    values: Values
    """Vectors by samples, as the outcome encodes them: codes into `classes`, numbers, or times and events."""
    outcome: Outcome
    units: Units
    covariates: Matrix | None = None
    """Vectors by samples by columns, with gaps. They move with the labels in a permutation."""
    offsets: Matrix | None = None
    """Vectors by samples by scores: what the covariates alone give a training set."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", frozen(self.values, self.outcome.dtype))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, vectors: Indices | Mask | slice) -> Self:
        return self._taking(vectors)

    def __iter__(self) -> Iterator[Self]:
        """Each vector as a stack of one."""
        return (self[vector : vector + 1] for vector in range(len(self)))

    def rows(self, rows: Indices) -> Self:
        """The labels of some of the samples."""
        return replace(self._taking((slice(None), rows)), units=self.units.rows(rows))

    def _taking(self, index: Any) -> Self:
        parts = {"values": self.values, "covariates": self.covariates, "offsets": self.offsets}
        taken: dict[str, Any] = {name: part[index] for name, part in parts.items() if part is not None}
        return replace(self, **taken)

    def completed(self) -> Self:
        """With every stratum in every vector."""
        return replace(self, values=self.outcome.completed(self.values))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes

    def one_hot(self) -> Mask:
        """Vectors by classes by samples."""
        return self.values[:, None, :] == np.arange(len(self.classes))[:, None]

    def contrasts(self) -> Matrix:
        """Vectors by contrasts by samples: orthonormal directions that span the response less its mean."""
        return self.outcome.contrasts(self.values, self.offsets)

    def slicings(self, counts: Sequence[int]) -> list[Self]:
        """The distinct ways to cut the response into about so many classes. Classes stay as they are."""
        slicings = self.outcome.slicings(self.values, self.offsets, counts)
        return [replace(self, values=codes, outcome=Classes.numbered(count)) for codes, count in slicings]

    def numbers(self) -> Matrix | None:
        """Vectors by samples: the response along a line, less what covariates explain. None for classes."""
        return self.outcome.numbers(self.values, self.offsets)

    def strata(self) -> Factor:
        """Of the first vector, as are the splits and permutations below."""
        return self.outcome.strata(self.values[0])

    def split(self, folds: int | str, repeat: int = 0) -> _core.Split:
        folds = min(folds, self.outcome.most_folds(self.values[0])) if isinstance(folds, int) else folds
        return self.stratified().split(folds, self.units.seed, repeat)

    def halves(self, number: int) -> Indices:
        """0 or 1 for each sample, in a seeded split that keeps groups whole and each stratum even."""
        return self.stratified().halves(self.units.seed, number)

    def stratified(self) -> _core.Samples:
        return self.units.in_strata(self.strata().codes)

    def permuted(self, count: int, first: int = 0) -> Self:
        """Seeded permutations that stay within batches and move units whole."""
        return self._taking((0, self._by_value().permutations(self.units.seed, first, count)))

    def log_permutation_count(self) -> float:
        """The logarithm of the number of different vectors that `permuted` can give."""
        return self._by_value().log_permutation_count()

    def _by_value(self) -> _core.Samples:
        return self.units.in_strata(np.unique(self.values[0], axis=0, return_inverse=True)[1].ravel())
