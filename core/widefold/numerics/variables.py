"""A column of the sample sheet as the columns of a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from string import ascii_lowercase
from typing import Literal, Self

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Indices, Matrix, Names, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.numbers import number_in

Coding = Literal["treatment", "step", "polynomial"]
DEGREES = ("linear", "quadratic", "cubic")
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    codes: Indices
    levels: tuple[str, ...]
    contrasts: Matrix
    """Levels by coefficients."""
    labels: tuple[str, ...]
    """One for each coefficient; none for a covariate."""
    ordered: bool = False
    """Whether its coefficients mean something only if its levels are in the right order."""

    @classmethod
    def factor(cls, name: str, values: Names, coding: Coding, first: Sequence[str]) -> Self:
        levels = _ordered(name, set(values), first)
        place = {level: code for code, level in enumerate(levels)}
        codes = np.array([place[value] for value in values])
        ordered = coding == "polynomial" or (coding == "step" and len(levels) > 2)
        return cls(name, codes, levels, *_coded(levels, coding), ordered)

    @classmethod
    def covariate(cls, name: str, values: Vector) -> Self:
        distinct, codes = np.unique(values, return_inverse=True)
        return cls(name, codes, tuple(f"{value:g}" for value in distinct), distinct[:, None], ())

    def rows(self, rows: Indices) -> Self:
        return replace(self, codes=self.codes[rows])

    def require_order(self, stated: Sequence[str]) -> None:
        """Refuses to guess the order of the levels that follow the stated ones."""
        if self.ordered and not _in_plain_order([level for level in self.levels if level not in stated]):
            raise InputError(
                f"step and polynomial coding need the order of {self.name}, which is not plain from "
                f'{listed(self.levels)}. List them in order: levels = {{ {self.name} = ["FIRST", ...] }}.'
            )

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
        parts = NUMBER.split(level.casefold())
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


def _in_plain_order(levels: list[str]) -> bool:
    """Numbers, the same words around one number as in day2 and day10, or the letters A, B, C and so on."""
    if len(levels) < 2 or not any(np.isnan(number_in(level)) for level in levels):
        return True
    words = {tuple(NUMBER.split(level.casefold())[::2]) for level in levels}
    letters = [level.casefold() for level in levels] == list(ascii_lowercase[: len(levels)])
    return letters or (len(words) == 1 and len(words.pop()) == 2)


def _coded(levels: tuple[str, ...], coding: Coding) -> tuple[Matrix, tuple[str, ...]]:
    count = len(levels)
    if coding == "step" and count > 2:
        return np.tri(count)[:, 1:], tuple(f"{before} to {after}" for before, after in pairwise(levels))
    if coding == "polynomial":
        basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, count), count - 1))
        labels = (*DEGREES, *(f"degree {degree}" for degree in range(len(DEGREES) + 1, count)))
        return (basis * np.sign(triangle.diagonal()))[:, 1:], labels[: count - 1]
    return np.eye(count)[:, 1:], levels[1:]
