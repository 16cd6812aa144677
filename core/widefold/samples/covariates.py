"""Clinical variables that are always in the model, as columns of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Matrix, Names, Vector
from widefold.samples.columns import factor_of, looks_numeric, numbers_of
from widefold.samples.sheet import Sheet


class Covariate(BaseModel):
    """How a column of the sheet becomes numbers. A model stores it, to read new samples alike."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    levels: tuple[str, ...] = ()
    """Of a categorical one, the commonest first. Each of the others has a column of 0 and 1."""

    @classmethod
    def of(cls, sheet: Sheet, samples: Names, name: str) -> Self:
        known = np.flatnonzero(sheet.column(name) != "")
        if len(set(texts := sheet.column(name)[known])) < 2:
            raise InputError(f"{sheet.source}: the covariate {name} does not vary. Take it out.")
        if looks_numeric(texts):
            return cls(name=sheet.spelling(name))
        sizes = factor_of(sheet.rows(known), samples[known], name).sizes()
        if len(sizes) > len(known) / 2:
            raise InputError(
                f"{sheet.source}: the covariate {name} has {len(sizes)} levels among {len(known)} samples. "
                "Merge levels, or give it as numbers."
            )
        return cls(name=sheet.spelling(name), levels=tuple(sorted(sizes, key=lambda level: -sizes[level])))

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}[{level}]" for level in self.levels[1:]] or [self.name]

    def values(self, sheet: Sheet, samples: Names) -> Matrix:
        known = np.flatnonzero(sheet.column(self.name) != "")
        values = np.full((len(samples), len(self.column_names)), np.nan)
        if not self.levels:
            values[known, 0] = numbers_of(sheet.rows(known), samples[known], self.name)
            return values
        texts, levels = (
            np.array([text.casefold() for text in of], str)
            for of in (sheet.column(self.name)[known], self.levels)
        )
        if (new := sheet.column(self.name)[known][~np.isin(texts, levels)]).size:
            raise InputError(
                f"{sheet.source}: {self.name} is {listed(dict.fromkeys(new))}, but training had only "
                f"{listed(self.levels)}. Correct it, or leave the cell empty."
            )
        values[known] = texts[:, None] == levels[1:]
        return values


@dataclass(frozen=True, eq=False)
class Covariates:
    codings: tuple[Covariate, ...]
    values: Matrix
    """Samples by columns, with NaN where the sheet is empty."""

    @classmethod
    def read(cls, codings: Sequence[Covariate], sheet: Sheet, samples: Names) -> Self:
        return cls(tuple(codings), np.hstack([coding.values(sheet, samples) for coding in codings]))

    @property
    def names(self) -> list[str]:
        """Of the columns, as in "age" and "stage[II]"."""
        return [name for coding in self.codings for name in coding.column_names]

    def rows(self, rows: Indices) -> Self:
        return replace(self, values=self.values[rows])

    def means(self) -> Vector:
        known = ~np.isnan(self.values)
        return self.values.sum(axis=0, where=known) / known.sum(axis=0).clip(1)

    def filled(self, means: Vector | None = None) -> Matrix:
        """With these means in the gaps, by default its own."""
        return np.where(np.isnan(self.values), self.means() if means is None else means, self.values)
