"""A column of the sample sheet as the columns of a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Indices, Matrix, Names, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.numbers import number_in

Coding = Literal["treatment", "step", "polynomial"]
DEGREES = ("linear", "quadratic", "cubic")


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    codes: Indices
    levels: tuple[str, ...]
    contrasts: Matrix
    """Levels by coefficients."""
    labels: tuple[str, ...]
    """One for each coefficient; none for a covariate."""

    @classmethod
    def factor(cls, name: str, values: Names, coding: Coding, first: Sequence[str]) -> Self:
        levels = _ordered(name, set(values), first)
        place = {level: code for code, level in enumerate(levels)}
        return cls(name, np.array([place[value] for value in values]), levels, *_coded(levels, coding))

    @classmethod
    def covariate(cls, name: str, values: Vector) -> Self:
        distinct, codes = np.unique(values, return_inverse=True)
        return cls(name, codes, tuple(f"{value:g}" for value in distinct), distinct[:, None], ())

    def columns(self, indicators: bool = False, centred: bool = False) -> tuple[Matrix, list[str]]:
        """Samples by coefficients, and their names. `indicators` gives every level a column."""
        if indicators and self.labels:
            return np.eye(len(self.levels))[self.codes], [f"{self.name}[{level}]" for level in self.levels]
        contrasts = self.contrasts - self.contrasts.mean(axis=0) if centred else self.contrasts
        return contrasts[self.codes], [f"{self.name}[{label}]" for label in self.labels] or [self.name]

    def splits_like(self, other: Factor | None) -> bool:
        """Whether it is the other factor, under whatever names."""
        if other is None or not self.labels:
            return False
        return len(set(zip(self.codes, other.codes, strict=True))) == len(self.levels) == len(other.levels)


def _ordered(name: str, levels: set[str], first: Sequence[str]) -> tuple[str, ...]:
    """Those in `first`, then numbers by size, or words alphabetically with day2 before day10."""
    numeric = not any(np.isnan(number_in(level)) for level in levels)

    def key(level: str) -> list[float | str]:
        parts = re.split(r"(\d+(?:\.\d+)?)", level.casefold())
        return [number_in(level)] if numeric else [float(p) if at % 2 else p for at, p in enumerate(parts)]

    ordered = sorted(sorted(levels), key=key)
    spellings: dict[float | str, str] = {}
    for level in ordered:
        if (other := spellings.setdefault(number_in(level) if numeric else level.casefold(), level)) != level:
            raise InputError(f"{name} has both {other!r} and {level!r}. Spell them alike, or rename one.")
    for level in first:
        if level not in levels:
            raise InputError(
                f"no sample has {name} = {level!r}.{suggestion(level, levels)} "
                f"Its levels are {listed(ordered)}."
            )
    return tuple(dict.fromkeys([*first, *ordered]))


def _coded(levels: tuple[str, ...], coding: Coding) -> tuple[Matrix, tuple[str, ...]]:
    count = len(levels)
    if coding == "step" and count > 2:
        return np.tri(count)[:, 1:], tuple(f"{before} to {after}" for before, after in pairwise(levels))
    if coding == "polynomial":
        basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, count), count - 1))
        labels = (*DEGREES, *(f"degree {degree}" for degree in range(len(DEGREES) + 1, count)))
        return (basis * np.sign(triangle.diagonal()))[:, 1:], labels[: count - 1]
    return np.eye(count)[:, 1:], levels[1:]
