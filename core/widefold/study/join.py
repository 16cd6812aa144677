"""Matches a matrix with its sample sheet: by id, or by position where the samples have no ids."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Names
from widefold.samples.sheet import ID_COLUMN, INDEX, Sheet
from widefold.study.matrix import LabelledMatrix, Positions
from widefold.study.tidying import tidied


def join(matrix: LabelledMatrix, sheet: Sheet | None) -> tuple[LabelledMatrix, Sheet]:
    """The matrix with samples in rows, and the annotations of those samples in that order."""
    if sheet is None:
        matrix = tidied(matrix) if matrix.oriented else _by_convention(matrix)
        return matrix, matrix.sheet or Sheet.of(matrix.source, [("sample", matrix.row_ids)])
    if sheet.positional:
        matrix = tidied(matrix if matrix.oriented else matrix.transposed())
        _require_same_length(matrix, sheet)
    elif match := _best_match(matrix, sheet):
        ids = _as_in_matrix(match[1], match[0])
        matrix = tidied(match[0], set(ids))
        sheet = _rows_by_id(matrix, ids, sheet)
    elif isinstance(matrix.row_ids, Positions):
        _require_same_length(matrix, sheet)
        matrix = replace(matrix, row_ids=_usable_ids(sheet) or matrix.row_ids)
    else:
        raise _nothing_shared(matrix, sheet)
    own = matrix.sheet.columns if matrix.sheet else {}
    taken = {name.casefold() for name in sheet.columns}
    extra = {name: values for name, values in own.items() if name.casefold() not in taken}
    return matrix, Sheet(sheet.source, sheet.columns | extra)


def _by_convention(matrix: LabelledMatrix) -> LabelledMatrix:
    matrix = tidied(matrix.transposed())
    note = (
        f"With no sample sheet, the {len(matrix.column_ids):,} rows of {matrix.source} are taken as features "
        f"and its {len(matrix.row_ids):,} columns as samples. If not, give a sheet of sample ids."
    )
    return replace(matrix, notes=(*matrix.notes, note))


def _best_match(matrix: LabelledMatrix, sheet: Sheet) -> tuple[LabelledMatrix, Names] | None:
    """The matrix's sample axis and the sheet's id column are the pair that agree best."""
    turns = [matrix] if matrix.oriented else [matrix.transposed(), matrix]
    shares = np.array([_shares(turn, sheet) for turn in turns])
    turn, column = np.unravel_index(shares.argmax(), shares.shape)
    if shares[turn, column] == 0:
        return None
    if len(turns) == 2 and shares[:, column].min() == 1:
        raise InputError(
            f"{matrix.source}: both its rows and its columns match the sample ids, so its orientation "
            "is unknown. Give the features names of their own."
        )
    tied = [name for name, share in zip(sheet.columns, shares[turn], strict=True) if share == shares.max()]
    return turns[turn], sheet.columns[_id_column(tied, sheet, sure=shares.max() == 1)]


def _id_column(names: list[str], sheet: Sheet, sure: bool) -> str:
    """Where the ids are 1, 2, 3, ..., so are the row numbers and the run order, in other orders."""
    if named := list(filter(ID_COLUMN.fullmatch, names)):
        return named[0]
    first = sheet.columns[names[0]]
    rivals = [name for name in names[1:] if not np.array_equal(sheet.columns[name], first)]
    if sure and rivals and all(map(str.isdecimal, first)):
        raise InputError(
            f"{sheet.source}: either {names[0]!r} or {rivals[0]!r} could hold the sample ids. "
            "Call the right one 'sample'."
        )
    return names[0]


def _shares(matrix: LabelledMatrix, sheet: Sheet) -> list[float]:
    """How much of the matrix's row ids each column of the sheet holds."""
    if isinstance(matrix.row_ids, Positions):
        # Two data frames are aligned on their indexes, as pandas would align them.
        aligns = not matrix.oriented and set(matrix.row_ids) == set(sheet.columns.get(INDEX, ()))
        return [aligns and name == INDEX for name in sheet.columns]
    ids = set(map(_folded, matrix.row_ids))
    return [len(ids.intersection(map(_folded, values))) / len(ids) for values in sheet.columns.values()]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _as_in_matrix(ids: Names, matrix: LabelledMatrix) -> list[str]:
    """The sheet's ids, but for those that are one sample's id in another letter case."""
    exact, uses = set(ids), Counter(map(_folded, matrix.row_ids))
    spelling = {_folded(name): name for name in matrix.row_ids if name not in exact}
    return [spelling.get(_folded(name), name) if uses[_folded(name)] == 1 else name for name in ids]


def _rows_by_id(matrix: LabelledMatrix, ids: list[str], sheet: Sheet) -> Sheet:
    row_of = {name: row for row, name in enumerate(ids)}
    if text := [name for name in matrix.passed_over if name in row_of and name not in matrix.row_ids]:
        raise InputError(f"{matrix.source}: the sample {listed(text)} holds text, not numbers. Correct it.")
    if matrix.corner and matrix.corner in row_of and matrix.corner not in matrix.row_ids:
        raise InputError(
            f"{matrix.source} begins with the sample {matrix.corner!r}, so its features have no ids. "
            "They belong in the header row, or in the first column."
        )
    samples = matrix.sample_ids()
    if unknown := [name for name in samples if name not in row_of]:
        unused = row_of.keys() - set(samples)
        raise InputError(
            f"{sheet.source} has no row for {len(unknown):,} of the samples in {matrix.source}: "
            f"{listed(unknown)}.{suggestion(unknown[0], unused)} Spell the ids alike, add the rows, "
            "or take out of the matrix what is not a sample."
        )
    uses = Counter(ids)
    if repeated := [name for name in samples if uses[name] > 1]:
        raise InputError(
            f"{sheet.source}: the sample id {listed(repeated)} is repeated. Keep one row for each."
        )
    return sheet.rows(np.array([row_of[name] for name in samples]))


def _require_same_length(matrix: LabelledMatrix, sheet: Sheet) -> None:
    if sheet.length != len(matrix.values):
        raise InputError(
            f"{matrix.source} has {len(matrix.values):,} samples, but {sheet.source} has {sheet.length:,}. "
            "Without ids they are matched by position: give the same samples, as rows of an array."
        )


def _usable_ids(sheet: Sheet) -> list[str] | None:
    ids = _likely_ids(sheet)
    is_id_column = len(set(ids)) == len(ids) and not any(re.fullmatch(r"|-?\d+\.\d+", name) for name in ids)
    return ids if is_id_column else None


def _likely_ids(sheet: Sheet) -> list[str]:
    name = next(filter(ID_COLUMN.fullmatch, sheet.columns), next(iter(sheet.columns)))
    return sheet.columns[name].tolist()


def _nothing_shared(matrix: LabelledMatrix, sheet: Sheet) -> InputError:
    ids = _likely_ids(sheet)
    samples = matrix.row_ids if matrix.oriented else min(matrix.column_ids, matrix.row_ids, key=len)
    return InputError(
        f"{sheet.source} and {matrix.source} share no sample id: the sheet has {listed(ids, 3)}, "
        f"the matrix has {listed(samples, 3)}.{suggestion(samples[0], ids)} Spell the ids alike, "
        "and put them in the matrix's header or its first column."
    )
