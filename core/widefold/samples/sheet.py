"""The sample sheet: columns of text, found by name in any letter case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Indices, Names, as_names

_UNKNOWN = ("not available", "not applicable", "not evaluated", "not reported")
_BRACKETED = (*_UNKNOWN, "unknown", "discrepancy", "pending", "completed")
_PHRASES = ("n/a", "n.a.", "null", *_UNKNOWN, *(f"[{phrase}]" for phrase in _BRACKETED))
MISSING = frozenset(
    {"", "NA", "#N/A", "#NULL!", "<NA>", "NaN", "nan", ".", "?"}.union(
        *((phrase, phrase.upper(), phrase.title(), phrase.capitalize()) for phrase in _PHRASES)
    )
)
ID_COLUMN = re.compile(r"sample([ _.-]?(id|name))?|id", re.IGNORECASE)
INDEX = "(index)"
"""The column that holds a data frame's unnamed index."""


@dataclass(frozen=True)
class Sheet:
    source: str
    """What messages call it."""
    columns: dict[str, Names]
    positional: bool = False
    """Whether its rows are in the order of the matrix's samples, because the format has no ids."""
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The levels from first to last, for each column whose source gives them an order."""

    @classmethod
    def of(cls, source: str, columns: Iterable[tuple[Any, Iterable[Any]]]) -> Self:
        """From each column's name and values, of any type. None and NaN are missing values."""
        named = [(as_text(name), as_names([as_text(value) for value in values])) for name, values in columns]
        uses = Counter(name for name, _ in named)
        if repeated := [name for name, count in uses.items() if name and count > 1]:
            raise InputError(f"{source}: more than one column is called {listed(repeated)}. Rename one.")
        if len(lengths := {len(values) for _, values in named}) != 1:
            raise InputError(f"{source}: it needs columns of one length, but has lengths {sorted(lengths)}.")
        return cls(source, {name or f"(column {at})": values for at, (name, values) in enumerate(named, 1)})

    @property
    def length(self) -> int:
        return len(next(iter(self.columns.values())))

    def spelling(self, name: str) -> str:
        """The sheet's own name for a column."""
        spellings = (
            [name] if name in self.columns else [c for c in self.columns if plain_name(c) == plain_name(name)]
        )
        if len(spellings) != 1:
            raise InputError(
                f"{self.source}: there is no column {name!r}.{suggestion(name, self.columns)} "
                f"The columns are {listed(self.columns, 20)}."
            )
        return spellings[0]

    def column(self, name: str) -> Names:
        """A column's values, with "" for the missing ones."""
        values = self.columns[self.spelling(name)]
        return as_names(["" if value in MISSING else unicodedata.normalize("NFC", value) for value in values])

    def rows(self, rows: Indices) -> "Sheet":
        return replace(self, columns={name: values[rows] for name, values in self.columns.items()})


def plain_name(name: str) -> str:
    return re.sub(r"[\s_#]", "", name).casefold()


def as_text(value: Any) -> str:
    """A cell as it would be typed: 2.0 is "2", and a missing value is ""."""
    if isinstance(value, str):
        return str(value).strip()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)
