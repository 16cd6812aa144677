"""Finds features that are a column of the sample sheet over again."""

import math
from collections.abc import Collection

import numpy as np

from widefold.errors import listed
from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.numerics.numbers import number_in
from widefold.samples.sheet import Sheet, as_text
from widefold.study.columns import names_design
from widefold.study.matrix import LabelledMatrix

CHANCE = 1e-4
"""A copy is named only if a study of noise would have one less often than this."""


def without_design(matrix: LabelledMatrix, sheet: Sheet, names: Collection[str]) -> LabelledMatrix:
    """Less any feature that has the name of a design column and codes it, as 0 and 1 may code a class."""
    design = [*filter(names_design, sheet.columns), *names]
    wanted = {name.strip().casefold(): sheet.column(name) for name in design}
    copies = set()
    for column, name in enumerate(map(str.casefold, matrix.column_ids if wanted else ())):
        if name in wanted:
            known = wanted[name] != ""
            values, levels = [as_text(value) for value in matrix.values[known, column]], wanted[name][known]
            if len(set(zip(values, levels, strict=True))) == len(set(values)) == len(set(levels)):
                copies.add(column)
    return matrix.without_columns(copies)


def copy_notes(matrix: LabelledMatrix, sheet: Sheet, response: str) -> list[str]:
    """On features of any name that are the response in another coding or unit."""
    texts = sheet.column(response)
    rows = np.flatnonzero(texts != "")
    levels, first, codes, sizes = np.unique(texts[rows], True, True, True)
    arrangements = math.lgamma(len(rows) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if arrangements < math.log(len(matrix.column_ids) / CHANCE):
        return []
    numbers = np.array([number_in(level) for level in levels])[codes]
    if 2 * len(levels) <= len(rows):
        copies = _constant_in_classes(matrix.values, rows, rows[first][codes])
    else:
        copies = _in_line(matrix.values, rows, numbers)
    names = [matrix.column_ids[column] for column in copies]
    note = (
        f"{listed(names)} in the matrix copies the response, {response}. Unless it is a real measurement, "
        "every score here is flattered: take it out, or name it in skip_columns under [data]."
    )
    return [note] if names else []


def _constant_in_classes(x: Matrix, rows: Indices, leaders: Indices) -> Indices:
    """The columns that give each class a value of its own. `leaders` has each row's first classmate."""
    columns = np.arange(x.shape[1])
    # Each row rules out most of what is left, so little of the matrix is read.
    for row, leader in zip(rows, leaders, strict=True):
        if row != leader:
            columns = columns[x[row, columns] == x[leader, columns]]
    values = np.sort(x[np.ix_(np.unique(leaders), columns)], axis=0)
    return columns[(np.diff(values, axis=0) > 0).all(axis=0)]


def _in_line(x: Matrix, rows: Indices, y: Vector) -> Indices:
    """The columns that are a straight-line function of `y`, to a thousandth of their range."""
    low, high = rows[y.argmin()], rows[y.argmax()]
    columns = np.flatnonzero(x[high] != x[low])
    for row, share in zip(rows, (y - y.min()) / (np.ptp(y) or np.nan), strict=True):
        start, span = x[low, columns], x[high, columns] - x[low, columns]
        columns = columns[np.abs(x[row, columns] - start - share * span) <= 1e-3 * np.abs(span)]
    return columns
