"""Matches a matrix with its sample sheet: by id, or by position where the samples have no ids."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Names, Vector
from widefold.samples.sheet import ID_COLUMN, INDEX, Sheet
from widefold.study.matrix import LabelledMatrix, Positions, RowNumbers
from widefold.study.tidying import tidied
from widefold.workflow.reading import advice

MOST_SUGGESTED = 8
UNNAMED = (INDEX, "(column 1)")
"""Where a data frame, or a file saved from one, has its row numbers."""


class UnlistedSamplesError(InputError):
    """The sheet lacks some samples of the matrix."""

    def __init__(self, message: str, share: float = 1.0, may_be_misspelt: bool = True) -> None:
        super().__init__(message)
        self.share = share
        """Of the matrix's samples."""
        self.may_be_misspelt = may_be_misspelt
        """Whether the sheet has rows to spare, which could be theirs."""


def join(matrix: LabelledMatrix, sheet: Sheet | None) -> tuple[LabelledMatrix, Sheet]:
    """The matrix with samples in rows, and the annotations of those samples in that order."""
    if sheet is None:
        matrix = tidied(matrix) if matrix.oriented else _by_convention(matrix)
        return matrix, matrix.sheet or Sheet.of(matrix.source, [("sample", matrix.row_ids)])
    matrix = _as_the_sheet_calls_them(matrix, sheet)
    if sheet.positional:
        matrix = tidied(matrix if matrix.oriented else matrix.transposed())
        _require_same_length(matrix, sheet)
    elif match := _best_match(matrix, sheet):
        ids = _as_in_matrix(match[1], match[0])
        matrix = tidied(match[0], set(ids))
        matrix = _listed_only(matrix, ids, sheet)
        sheet = _rows_by_id(matrix, ids, sheet)
    elif isinstance(matrix.row_ids, Positions):
        _require_same_length(matrix, sheet)
        matrix = replace(matrix, row_ids=_usable_ids(sheet) or matrix.row_ids)
        matrix = tidied(matrix, set(matrix.row_ids))
    else:
        raise _nothing_shared(matrix, sheet)
    own, taken = matrix.sheet or Sheet("", {}), {name.casefold() for name in sheet.columns}
    extra = {name: values for name, values in own.columns.items() if name.casefold() not in taken}
    orders = {name: levels for name, levels in own.orders.items() if name in extra}
    return matrix, Sheet(sheet.source, sheet.columns | extra, orders=sheet.orders | orders)


def _as_the_sheet_calls_them(matrix: LabelledMatrix, sheet: Sheet) -> LabelledMatrix:
    """Of the ways to name the samples, such as by file or by folder, the one that the sheet has most of."""
    if not matrix.aliases:
        return matrix
    namings = zip(*((name, *matrix.aliases.get(name, ())) for name in matrix.row_ids), strict=False)
    named = [replace(matrix, row_ids=list(ids)) for ids in namings if len(set(ids)) == len(ids)]
    return max(named, key=lambda matrix: max(_shares(matrix, sheet)), default=matrix)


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
    for row, turned in zip(shares, turns, strict=True):
        row[_accidental(row, turned, sheet)] = 0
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


def _accidental(shares: Vector, matrix: LabelledMatrix, sheet: Sheet) -> list[int]:
    """The columns of the sheet that match only because row numbers look like the ids 1, 2, 3, ..."""
    names, columns = list(sheet.columns), [cells.tolist() for cells in sheet.columns.values()]
    index = [at for at, name in enumerate(names) if name in UNNAMED and all(map(str.isdecimal, columns[at]))]
    real = [at for at in range(len(names)) if at not in index and shares[at]]
    if not isinstance(matrix.row_ids, RowNumbers):
        return index if any(shares[at] == 1 or ID_COLUMN.fullmatch(names[at]) for at in real) else []
    numbers = columns[index[0]] if index else Positions(sheet.length)
    if not set(matrix.row_ids).issubset(numbers):
        return index
    was_cut_alike = numbers == matrix.row_ids != Positions(sheet.length + 1)[1:]
    if not was_cut_alike and (rivals := [at for at in real if shares[at] == 1 and columns[at] != numbers]):
        raise InputError(
            f"{matrix.source}: its unnamed first column or index may hold row numbers, or the ids in "
            f"{names[rivals[0]]!r}. If it holds the ids, give it a name. If not, add them."
        )
    return real if index else []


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


def _listed_only(matrix: LabelledMatrix, ids: list[str], sheet: Sheet) -> LabelledMatrix:
    """The matrix's samples all have a row in the sheet, unless the settings drop those that have none."""
    row_of = set(ids)
    others = (*matrix.passed_over, *matrix.column_annotations)
    if text := [name for name in others if name in row_of and name not in matrix.row_ids]:
        raise InputError(f"{matrix.source}: the sample {listed(text)} holds text, not numbers. Correct it.")
    if matrix.corner and matrix.corner in row_of and matrix.corner not in matrix.row_ids:
        raise InputError(
            f"{matrix.source} begins with the sample {matrix.corner!r}, so its features have no ids. "
            "They belong in the header row, or in the first column."
        )
    unknown = {row: name for row, name in enumerate(matrix.row_ids) if name not in row_of}
    if not unknown:
        return matrix
    names = list(unknown.values())
    if matrix.layout and matrix.layout.unlisted_samples == "drop":
        note = f"Left out for having no row in the sample sheet ({len(names):,}): {listed(names)}."
        kept = matrix.without_rows(unknown.keys())
        return replace(kept, passed_over=matrix.passed_over, notes=(*matrix.notes, note))
    matrix.sample_ids()
    unused = row_of.difference(matrix.row_ids, [""])
    hint = next(filter(None, (suggestion(name, unused) for name in names[:MOST_SUGGESTED])), "")
    raise UnlistedSamplesError(
        f"{sheet.source} has no row for {len(names):,} of the samples in {matrix.source}: {listed(names)}."
        f"{hint} Spell the ids alike, or add the rows. To leave them out, {advice(unlisted_samples='drop')}.",
        share=len(names) / len(matrix.row_ids),
        may_be_misspelt=bool(unused),
    )


def _rows_by_id(matrix: LabelledMatrix, ids: list[str], sheet: Sheet) -> Sheet:
    samples, row_of, uses = matrix.sample_ids(), {name: row for row, name in enumerate(ids)}, Counter(ids)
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
    remedy = "Spell the ids alike, and put them in the matrix's header or its first column."
    if pattern := _pattern(matrix.row_ids if matrix.oriented else matrix.column_ids, ids):
        remedy = f"The ids stand inside the columns' names: {advice(columns=pattern)}."
    return InputError(
        f"{sheet.source} and {matrix.source} share no sample id: the sheet has {listed(ids, 3)}, "
        f"the matrix has {listed(samples, 3)}.{'' if pattern else suggestion(samples[0], ids)} {remedy}"
    )


def _pattern(columns: list[str], ids: list[str]) -> str | None:
    """A pattern that gives most of the ids from the names of the columns, if there is one."""
    known, longest = set(columns), max(ids, key=len)
    for before, _, after in (name.partition(longest) for name in columns if longest and longest in name):
        if 2 * sum(f"{before}{name}{after}" in known for name in ids) > len(ids):
            return f"{before}*{after}"
    return None
