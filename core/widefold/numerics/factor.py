"""A categorical column."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold.numerics.arrays import Indices, Names, as_names, frozen


@dataclass(frozen=True, eq=False)
class Factor:
    """`of` and `rows` keep only the levels that occur."""

    codes: Indices
    levels: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        levels, codes = np.unique(as_names(list(values)), return_inverse=True)
        return cls(frozen(codes, np.int64), tuple(levels))

    def names(self) -> Names:
        """Each sample's level."""
        return as_names(self.levels)[self.codes]

    def sizes(self) -> dict[str, int]:
        """The number of samples at each level."""
        return dict(
            zip(self.levels, np.bincount(self.codes, minlength=len(self.levels)).tolist(), strict=True)
        )

    def rows(self, rows: Indices) -> Self:
        return self.of(self.names()[rows])
