"""What is known of the features besides their values."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names
from widefold.samples.sheet import Sheet, as_text
from widefold.study.matrix import LabelledMatrix


class _Texts(Mapping[str, str]):
    """One annotation by feature id. Nothing is indexed until it is asked for."""

    def __init__(self, cells: NDArray[Any], places: Callable[[], dict[str, int]]) -> None:
        self._cells, self._places = cells, places

    def __getitem__(self, feature: str) -> str:
        return as_text(self._cells[self._places()[feature]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places())

    def __len__(self) -> int:
        return len(self._places())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)


def annotations_of(matrix: LabelledMatrix, table: Sheet | None) -> dict[str, Mapping[str, str]]:
    """The text columns of an oriented matrix, and those of a table. A feature that lacks one has no entry."""
    places = cache(lambda: {name: at for at, name in enumerate(matrix.feature_ids()[0])})
    own = {name: _Texts(cells, places) for name, cells in matrix.column_annotations.items()}
    return {**own, **(_from_table(matrix, table) if table else {})}


def _from_table(matrix: LabelledMatrix, table: Sheet) -> dict[str, _Texts]:
    """Its id column is the one that has the most of the features."""
    known = set(map(_unversioned, matrix.column_ids))
    held = {name: len(known.intersection(map(_unversioned, ids))) for name, ids in table.columns.items()}
    key = max(held, key=held.__getitem__)
    if not held[key]:
        raise InputError(
            f"{table.source}: no column holds the ids of the features, which are "
            f"{listed(matrix.column_ids, 3)}. Give annotations for that kind of id."
        )
    places = cache(lambda: _rows_of(matrix, table.columns[key]))
    return {name: _Texts(table.column(name), places) for name in table.columns if name != key}


def _rows_of(matrix: LabelledMatrix, ids: Names) -> dict[str, int]:
    row_of = {_unversioned(ids[row]): row for row in reversed(range(len(ids)))}
    pairs = zip(matrix.feature_ids()[0], map(_unversioned, matrix.column_ids), strict=True)
    return {feature: row_of[name] for feature, name in pairs if name in row_of}


def _unversioned(name: str) -> str:
    """ENSG00000141510.17 is the gene ENSG00000141510."""
    return name.partition(".")[0] if name.startswith("ENS") else name
