"""A matrix as a file holds it, before anyone knows which way its samples run."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from widefold import _core
from widefold.arrays import Matrix, Names, as_names
from widefold.errors import InputError, listed


@dataclass(frozen=True)
class LabelledMatrix:
    source: str
    """What messages call it."""
    values: Matrix
    row_ids: list[str]
    column_ids: list[str]
    text_columns: tuple[str, ...] = ()
    """The columns that were passed over because they hold no numbers."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            values, row_ids, column_ids, text_columns = _core.read_matrix(path)
        except _core.ReadError as error:
            raise InputError(f"{path}: {error}") from None
        if not values.size:
            raise InputError(f"{path}: no column holds numbers. Is this the matrix, or the sample sheet?")
        return cls(str(path), values, row_ids, column_ids, tuple(text_columns))

    def transposed(self) -> Self:
        return replace(self, values=self.values.T, row_ids=self.column_ids, column_ids=self.row_ids)

    def sample_ids(self) -> Names:
        """The row ids, which must differ."""
        if repeated := _repeated(self.row_ids):
            raise InputError(
                f"{self.source}: the sample id {listed(repeated)} is repeated. Give each its own."
            )
        return as_names(self.row_ids)

    def feature_ids(self) -> tuple[Names, list[str]]:
        """The column ids, repeats numbered from their second use on, and a note if there are any."""
        repeated = _repeated(self.column_ids)
        if not repeated:
            return as_names(self.column_ids), []
        taken, uses, names = set(self.column_ids), Counter[str](), []
        for name in self.column_ids:
            uses[name] += 1
            while uses[name] > 1 and f"{name}#{uses[name]}" in taken:
                uses[name] += 1
            names.append(f"{name}#{uses[name]}" if uses[name] > 1 else name)
        note = f"Feature ids are repeated ({listed(repeated)}). All are kept; later ones end in #2, #3, ..."
        return as_names(names), [note]


def _repeated(ids: list[str]) -> list[str]:
    return [] if len(set(ids)) == len(ids) else [name for name, count in Counter(ids).items() if count > 1]
