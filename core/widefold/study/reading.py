"""Reads the inputs that a workflow names, or objects in memory, into one matrix and its sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import cast

from widefold.errors import InputError, listed
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import Sheet
from widefold.study.inputs import fingerprint, read_matrix, read_sheet
from widefold.study.join import join
from widefold.study.matrix import LabelledMatrix
from widefold.study.merging import file_name, merge, with_file_column
from widefold.study.tidying import date_notes, passed_over_notes, without_design
from widefold.workflow.reading import FILE_COLUMN
from widefold.workflow.schema import DataSettings

Fingerprints = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Given:
    """Inputs that are in memory, and take the place of the workflow's files."""

    matrix: object = None
    samples: object = None


@dataclass(frozen=True)
class Inputs:
    matrix: LabelledMatrix
    """With samples in rows."""
    sheet: Sheet
    """Row for row."""
    settings: DataSettings
    """With whatever the inputs themselves settle."""
    fingerprints: Fingerprints
    """Under each input's role, its "path" and "sha256"."""


def read_inputs(wanted: DataSettings, plugins: Plugins, given: Given) -> Inputs:
    sources = _matrices(wanted.matrix if given.matrix is None else given.matrix)
    if len(sources) > 1:
        wanted = wanted.model_copy(update={"batch": wanted.batch or FILE_COLUMN})
    sheet_source = wanted.samples if given.samples is None else given.samples
    matrix, sheet, fingerprints = _read(sources, sheet_source, wanted, plugins)
    matrix = without_design(matrix, sheet, wanted.sheet_columns)
    notes = (
        *matrix.feature_ids()[1],
        *matrix.notes,
        *passed_over_notes(matrix),
        *date_notes(matrix.column_ids),
    )
    if not matrix.values.size:
        raise InputError(f"{matrix.source}: holds only {listed(matrix.passed_over)}. Is this the matrix?")
    return Inputs(replace(matrix, notes=notes), sheet, wanted, fingerprints)


def _matrices(source: object) -> Sequence[object]:
    if source is None:
        raise InputError('the workflow names no matrix. Add matrix = "FILE" under [data], or pass --matrix.')
    is_list_of_files = isinstance(source, list | tuple) and source and isinstance(source[0], str | PathLike)
    return cast(Sequence[object], source) if is_list_of_files else [source]


def _read(
    sources: Sequence[object], sheet_source: object, wanted: DataSettings, plugins: Plugins
) -> tuple[LabelledMatrix, Sheet, Fingerprints]:
    """One matrix with samples in rows, their annotations in the same order, and the inputs' fingerprints."""
    given = None if sheet_source is None else read_sheet(sheet_source, plugins, wanted.sheet_columns)
    parts, fingerprints = [], {}
    for number, source in enumerate(sources, start=1):
        matrix = read_matrix(source, plugins)
        if not (given or matrix.sheet) and (lacking := [c for c in wanted.sheet_columns if c != FILE_COLUMN]):
            raise InputError(
                f"the workflow uses the column {lacking[0]!r}, but names no sample sheet. "
                'Add samples = "FILE" under [data], or pass --samples.'
            )
        fingerprints["matrix" if number == 1 else f"matrix {number}"] = fingerprint(source, matrix)
        parts.append(join(matrix, given))
    if given:
        fingerprints["samples"] = fingerprint(sheet_source, given)
    matrix, sheet = merge(parts) if len(parts) > 1 else parts[0]
    if FILE_COLUMN in wanted.sheet_columns:
        sheet = with_file_column(sheet, file_name(matrix.source))
    if sheet.source == matrix.source and given:
        # One file serves as both, and its features are no annotations.
        features = set(matrix.column_ids) - {sheet.spelling(name) for name in wanted.sheet_columns}
        sheet = replace(sheet, columns={name: v for name, v in sheet.columns.items() if name not in features})
    return matrix, sheet, fingerprints
