"""Responses, in stacks, with the folds and permutations that are valid for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widefold import _core
from widefold.numerics.arrays import Indices, Mask, frozen


@dataclass(frozen=True, eq=False)
class Labels:
    """A stack of label vectors for the same samples: the observed one, or permutations of it."""

    values: NDArray[Any]
    """Vectors by samples: int64 codes into `classes`, or float64 for a numeric response."""
    classes: tuple[str, ...]
    """Empty for a numeric response."""
    _batches: Indices
    _groups: Indices
    _seed: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", frozen(self.values, np.int64 if self.classes else np.float64))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, vectors: Indices | Mask | slice) -> Self:
        return replace(self, values=self.values[vectors])

    def __iter__(self) -> Iterator[Self]:
        """Each vector as a stack of one."""
        return (self[vector : vector + 1] for vector in range(len(self)))

    def rows(self, rows: Indices) -> Self:
        """The labels of some of the samples."""
        return replace(
            self, values=self.values[:, rows], _batches=self._batches[rows], _groups=self._groups[rows]
        )

    def one_hot(self) -> Mask:
        """Vectors by classes by samples."""
        return self.values[:, None, :] == np.arange(len(self.classes))[:, None]

    def permuted(self, count: int, first: int = 0, within: _core.Split | None = None) -> Self:
        """Seeded permutations of the first vector that stay within batches and respect groups."""
        sources = self.design().permutations(within, self._seed, first, count)
        return replace(self, values=self.values[0][sources])

    def folds(self, count: int) -> list[tuple[Indices, Indices]]:
        """Training and held-out rows for a method's own tuning, by the engine's rules.

        The list is empty if the samples cannot be split with every class in every training set.
        """
        try:
            fold = self.split(count).outer
        except _core.SplitError:
            return []
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]

    def split(self, folds: int | str, repeat: int = 0) -> _core.Split:
        return self.design(stratifying=True).split(folds, self._seed, repeat)

    def design(self, stratifying: bool = False) -> _core.Design:
        """The first vector as the Rust core sees it. Folds are not stratified on a number."""
        codes = self.values[0]
        if not self.classes:
            codes = np.zeros(len(codes), int) if stratifying else np.unique(codes, return_inverse=True)[1]
        return _core.Design(codes.tolist(), self._batches.tolist(), self._groups.tolist())
