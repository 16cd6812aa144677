"""Matches a matrix with its sample sheet, by id."""

from collections import Counter

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.study.matrix import LabelledMatrix
from widefold.study.sheet import Sheet


def join(matrix: LabelledMatrix, sheet: Sheet) -> tuple[LabelledMatrix, Sheet]:
    """The matrix with samples in rows, and the sheet's rows for those samples in that order."""
    ids, matrix = _orient(matrix, sheet)
    row_of = {name: row for row, name in enumerate(ids)}
    if text := [name for name in matrix.text_columns if name in row_of]:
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
    return matrix, sheet.rows(np.array([row_of[name] for name in samples]))


def _orient(matrix: LabelledMatrix, sheet: Sheet) -> tuple[list[str], LabelledMatrix]:
    """The sheet's id column and the matrix's sample axis are the pair that agree best."""
    turns = (matrix.transposed(), matrix)
    axes = [set(turn.row_ids) for turn in turns]
    shares = np.array(
        [[len(axis.intersection(ids)) / len(axis) for axis in axes] for ids in sheet.columns.values()]
    )
    column, turn = np.unravel_index(shares.argmax(), shares.shape)
    ids = list(list(sheet.columns.values())[column])
    if shares[column, turn] == 0:
        shorter = min(turns, key=lambda turn: len(turn.row_ids)).row_ids
        raise InputError(
            f"{sheet.source} and {matrix.source} share no sample id: the sheet has {listed(ids, 3)}, "
            f"the matrix has {listed(shorter, 3)}.{suggestion(shorter[0], ids)} Spell the ids alike."
        )
    if shares[column].min() == 1:
        raise InputError(
            f"{matrix.source}: both its rows and its columns match the sample ids, so its orientation "
            "is unknown. Give the features names of their own."
        )
    return ids, turns[turn]
