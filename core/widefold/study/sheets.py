"""Joins sheets to each other, such as one of patients to one of their samples."""

import numpy as np

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names, as_names
from widefold.samples.sheet import Sheet, plain_name


def joined_sheets(one: Sheet, other: Sheet) -> Sheet:
    """Every row of both, matched on a column that they share and in which one of them repeats nothing."""
    theirs = {plain_name(name): name for name in other.columns}
    shared = {name: theirs[plain_name(name)] for name in one.columns if plain_name(name) in theirs}
    matches = {name: _matches(one.column(name), other.column(shared[name])) for name in shared}
    key = max(matches, key=matches.__getitem__, default=None)
    if key is None or not matches[key]:
        raise InputError(
            f"{one.source} and {other.source} cannot be joined. They need a column of one name, such as "
            f"'patient', that has each id once in one of them. They have {listed(one.columns, 5)}; "
            f"and {listed(other.columns, 5)}."
        )
    rows, their_rows = _paired_rows(one.column(key), other.column(shared[key]))
    columns = {name: np.append(cells, "")[rows] for name, cells in one.columns.items()}
    own_name = {name: ours for ours, name in shared.items()}
    for name, cells in other.columns.items():
        cells, name = np.append(cells, "")[their_rows], own_name.get(name, name)
        columns[name] = np.where(columns[name] == "", cells, columns[name]) if name in columns else cells
    return Sheet(f"{one.source} + {other.source}", columns, orders=other.orders | one.orders)


def _matches(ours: Names, theirs: Names) -> int:
    filled = [[name.casefold() for name in ids if name] for ids in (ours, theirs)]
    is_key = any(len(set(ids)) == len(ids) for ids in filled)
    return len(set(filled[0]).intersection(filled[1])) if is_key else 0


def _paired_rows(ours: Names, theirs: Names) -> tuple[list[int], list[int]]:
    """-1 stands for no row."""
    rows_of: dict[str, list[int]] = {}
    for row, name in enumerate(theirs):
        rows_of.setdefault(name.casefold(), []).append(row)
    rows_of.pop("", None)
    pairs = [(row, match) for row, name in enumerate(ours) for match in rows_of.get(name.casefold(), [-1])]
    pairs += [(-1, row) for row in sorted(set(range(len(theirs))) - {match for _, match in pairs})]
    return [row for row, _ in pairs], [match for _, match in pairs]


def of_library(sheet: Sheet, library: str, libraries: list[str], samples: list[str]) -> Sheet:
    """The rows of one library, if a column names them all. A single row serves for each of its samples."""
    column = next((cells for cells in sheet.columns.values() if set(libraries) <= set(cells)), None)
    if column is None:
        return sheet
    rows = np.flatnonzero(column == library)
    if len(rows) > 1:
        return sheet.rows(rows)
    each = sheet.rows(rows.repeat(len(samples)))
    return Sheet(sheet.source, {"barcode": as_names(samples)} | each.columns, orders=sheet.orders)
