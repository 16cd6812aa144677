"""What is known of the features besides their values."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names, Table, as_names
from widefold.samples.sheet import Sheet, as_text
from widefold.study.matrix import LabelledMatrix

SYMBOL_COLUMNS = (r".*symbols?", r"(external|pg)?gene(name)?s?", r"(gene)?shortname|featurename")
"""In letters alone, the surest first: beside SYMBOL, GENENAME is a description."""


def _symbol_column(data: Data) -> str | None:
    plain = {name: re.sub("[^a-z]", "", name.lower()) for name in data.annotations}
    return next((name for like in SYMBOL_COLUMNS for name in plain if re.fullmatch(like, plain[name])), None)


def symbols_of(data: Data) -> Mapping[str, str]:
    """Gene symbols by feature id, if an annotation holds them."""
    return data.annotations[column] if (column := _symbol_column(data)) else {}


def labels_of(data: Data, features: Iterable[str], with_ids: bool = False) -> Names:
    """What a reader knows the features by: each one's symbol, or else its id."""
    symbols = symbols_of(data)
    pairs = ((feature, symbols.get(feature) or feature) for feature in features)
    return as_names([f"{symbol} ({id_})" if with_ids and symbol != id_ else symbol for id_, symbol in pairs])


def annotated(table: Table, data: Data) -> Table:
    """A table of features with their annotations as its last columns, the symbols first."""
    if "feature" not in table:
        return table
    added = {}
    for name in sorted(data.annotations, key=lambda name: name != _symbol_column(data)):
        texts, heading = data.annotations[name], f"annotation_{name}" if name in table else name
        added[heading] = as_names([texts.get(feature, "") for feature in table["feature"]])
    return table | added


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
    known = set(map(unversioned, matrix.column_ids))
    held = {name: len(known.intersection(map(unversioned, ids))) for name, ids in table.columns.items()}
    key = max(held, key=held.__getitem__)
    if not held[key]:
        raise InputError(
            f"{table.source}: no column holds the ids of the features, which are "
            f"{listed(matrix.column_ids, 3)}. Give annotations for that kind of id."
        )
    places = cache(lambda: _rows_of(matrix, table.columns[key]))
    return {name: _Texts(table.column(name), places) for name in table.columns if name != key}


def _rows_of(matrix: LabelledMatrix, ids: Names) -> dict[str, int]:
    row_of = {unversioned(ids[row]): row for row in reversed(range(len(ids)))}
    pairs = zip(matrix.feature_ids()[0], map(unversioned, matrix.column_ids), strict=True)
    return {feature: row_of[name] for feature, name in pairs if name in row_of}


def unversioned(name: str) -> str:
    """ENSG00000141510.17 is the gene ENSG00000141510."""
    return name.partition(".")[0] if name.startswith("ENS") else name
