"""Matches a matrix with its sample sheet: by id, or by position where the samples have no ids."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from widefold.arrays import Names
from widefold.errors import InputError, listed, suggestion
from widefold.study.matrix import LabelledMatrix, Positions
from widefold.study.sheet import INDEX, Sheet

_ID_COLUMN = re.compile(r"sample([ _.-]?(id|name))?|id", re.IGNORECASE)


def join(matrix: LabelledMatrix, sheet: Sheet | None) -> tuple[LabelledMatrix, Sheet]:
    """The matrix with samples in rows, and the annotations of those samples in that order."""
    if sheet is None:
        matrix = matrix if matrix.oriented else _by_convention(matrix)
        return matrix, matrix.sheet or Sheet.of(matrix.source, [("sample", matrix.row_ids)])
    if match := _best_match(matrix, sheet):
        matrix, sheet = match[0], _rows_by_id(*match, sheet)
    elif isinstance(matrix.row_ids, Positions):
        matrix = replace(matrix, row_ids=_ids_by_position(matrix, sheet))
    else:
        raise _nothing_shared(matrix, sheet)
    own = matrix.sheet.columns if matrix.sheet else {}
    taken = {name.casefold() for name in sheet.columns}
    extra = {name: values for name, values in own.items() if name.casefold() not in taken}
    return matrix, Sheet(sheet.source, sheet.columns | extra)


def _by_convention(matrix: LabelledMatrix) -> LabelledMatrix:
    note = (
        f"With no sample sheet, the {len(matrix.row_ids):,} rows of {matrix.source} are taken as features "
        f"and its {len(matrix.column_ids):,} columns as samples. If not, give a sheet of sample ids."
    )
    return replace(matrix.transposed(), notes=(*matrix.notes, note))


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
    return turns[turn], list(sheet.columns.values())[column]


def _shares(matrix: LabelledMatrix, sheet: Sheet) -> list[float]:
    """How much of the matrix's row ids each column of the sheet holds."""
    ids = set(matrix.row_ids)
    if isinstance(matrix.row_ids, Positions):
        # Two data frames are aligned on their indexes, as pandas would align them.
        aligns = not matrix.oriented and ids == set(sheet.columns.get(INDEX, ()))
        return [aligns and name == INDEX for name in sheet.columns]
    return [len(ids.intersection(values)) / len(ids) for values in sheet.columns.values()]


def _rows_by_id(matrix: LabelledMatrix, ids: Names, sheet: Sheet) -> Sheet:
    row_of = {name: row for row, name in enumerate(ids)}
    if text := [name for name in matrix.text_columns if name and name in row_of]:
        raise InputError(f"{matrix.source}: the sample {listed(text)} holds text, not numbers. Correct it.")
    samples = matrix.sample_ids()
    if unknown := [name for name in samples if name not in row_of]:
        unused = row_of.keys() - set(samples)
        raise InputError(
            f"{sheet.source} has no row for {len(unknown):,} of the samples in {matrix.source}: "
            f"{listed(unknown)}.{suggestion(unknown[0], unused)} Spell the ids alike, or add the rows."
        )
    uses = Counter(ids)
    if repeated := [name for name in samples if uses[name] > 1]:
        raise InputError(
            f"{sheet.source}: the sample id {listed(repeated)} is repeated. Keep one row for each."
        )
    return sheet.rows(np.array([row_of[name] for name in samples]))


def _ids_by_position(matrix: LabelledMatrix, sheet: Sheet) -> list[str]:
    if sheet.length != len(matrix.values):
        raise InputError(
            f"{matrix.source} has {len(matrix.values):,} rows without ids, but {sheet.source} has "
            f"{sheet.length:,}. Give the samples in rows, in the order of the sheet."
        )
    ids = _likely_ids(sheet)
    is_id_column = len(set(ids)) == len(ids) and not any(re.fullmatch(r"|-?\d+\.\d+", name) for name in ids)
    return ids if is_id_column else matrix.row_ids


def _likely_ids(sheet: Sheet) -> list[str]:
    name = next(filter(_ID_COLUMN.fullmatch, sheet.columns), next(iter(sheet.columns)))
    return sheet.columns[name].tolist()


def _nothing_shared(matrix: LabelledMatrix, sheet: Sheet) -> InputError:
    ids = _likely_ids(sheet)
    samples = matrix.row_ids if matrix.oriented else min(matrix.column_ids, matrix.row_ids, key=len)
    return InputError(
        f"{sheet.source} and {matrix.source} share no sample id: the sheet has {listed(ids, 3)}, "
        f"the matrix has {listed(samples, 3)}.{suggestion(samples[0], ids)} Spell the ids alike."
    )
