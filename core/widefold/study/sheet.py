"""The sample sheet: columns of text, found by name in any letter case."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from widefold import _core
from widefold.arrays import Indices, Names, as_names
from widefold.errors import InputError, listed, suggestion

MISSING = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan"})


@dataclass(frozen=True)
class Sheet:
    source: str
    """What messages call it."""
    columns: dict[str, Names]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            header, rows = _core.read_table(path)
        except _core.ReadError as error:
            raise InputError(f"{path}: {error}") from None
        if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
            raise InputError(f"{path}: more than one column is called {listed(repeated)}. Rename one.")
        return cls(str(path), {name: as_names([row[at] for row in rows]) for at, name in enumerate(header)})

    def column(self, name: str) -> Names:
        """A column's values, with "" for the missing ones."""
        spellings = [known for known in self.columns if known.casefold() == name.strip().casefold()]
        if name not in self.columns and len(spellings) != 1:
            raise InputError(
                f"{self.source}: there is no column {name!r}.{suggestion(name, self.columns)} "
                f"The columns are {listed(self.columns, 20)}."
            )
        values = self.columns[name if name in self.columns else spellings[0]]
        return as_names(["" if value in MISSING else value for value in values])

    def rows(self, rows: Indices) -> "Sheet":
        return Sheet(self.source, {name: values[rows] for name, values in self.columns.items()})
