"""Reads the inputs that a workflow names, or objects in memory, into one matrix and its sheet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names
from widefold.plugins.manager import Plugins
from widefold.samples.codes import without_codes
from widefold.samples.sheet import Sheet, plain_name
from widefold.study.annotations import annotations_of
from widefold.study.columns import AbsentColumnError
from widefold.study.inputs import fingerprint, paths_of, read_matrices, read_matrix, read_sheet
from widefold.study.join import join
from widefold.study.leaks import copy_notes, without_design
from widefold.study.matrix import LabelledMatrix
from widefold.study.merging import file_name, joined_parts, merge, with_file_column
from widefold.study.one_file import heads_a_sheet, holds_columns, read_as_both, require_skipped
from widefold.study.tidying import date_notes, passed_over_notes
from widefold.workflow.reading import FILE_COLUMN, Layout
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
    """With whatever the inputs themselves settle. A model keeps their `layout`."""
    fingerprints: Fingerprints
    """Under each input's role, its "path" and "sha256"."""
    annotations: Mapping[str, Mapping[str, str]]
    """Under each column's name, the text for each feature's id."""


def read_inputs(wanted: DataSettings, plugins: Plugins, given: Given) -> Inputs:
    source = wanted.matrix if given.matrix is None else given.matrix
    sheet_source = wanted.samples if given.samples is None else given.samples
    if source is None:
        raise InputError('the workflow names no matrix. Add matrix = "FILE" under [data], or pass --matrix.')
    matrices, sheet = _read(source, sheet_source, wanted, plugins)
    fingerprints = {"matrix": fingerprint(matrices[0].source if matrices[1:] else source, matrices[0])}
    fingerprints |= {f"matrix {n}": fingerprint(part.source, part) for n, part in enumerate(matrices[1:], 2)}
    if sheet and sheet_source is not None:
        fingerprints["samples"] = fingerprint(sheet_source, sheet)
    if table := read_sheet(wanted.annotations, plugins) if wanted.annotations else None:
        fingerprints["annotations"] = fingerprint(wanted.annotations, table)
    matrix, sheet = merge(joined_parts(matrices, sheet)) if matrices[1:] else join(matrices[0], sheet)
    wanted = wanted.changed(**dict(matrix.layout or ()))
    if matrices[1:]:
        wanted = wanted.changed(batch=wanted.batch or FILE_COLUMN)
    if FILE_COLUMN in wanted.sheet_columns:
        sheet = with_file_column(sheet, file_name(matrix.source))
    matrix, sheet = _tidied(matrix, sheet, wanted)
    return Inputs(matrix, sheet, wanted, fingerprints, annotations_of(matrix, table))


def _read(
    source: object, sheet_source: object, wanted: DataSettings, plugins: Plugins
) -> tuple[list[LabelledMatrix], Sheet | None]:
    named = [name for name in wanted.sheet_columns if name != FILE_COLUMN]
    paths, sheet_paths = paths_of(source), paths_of(sheet_source)
    if source is sheet_source or (len(paths) == 1 and paths == sheet_paths):
        return read_as_both(source, named, wanted.layout, plugins)
    sheet = None if sheet_source is None else read_sheet(sheet_source, plugins, named)
    try:
        matrices = read_matrices(
            source, plugins, wanted.layout, [*sheet_paths, *paths_of(wanted.annotations)]
        )
    except InputError:
        # A clinical column such as stage, with 1, 2 and 3a, is a fault only among measurements.
        if sheet or len(paths) != 1 or not heads_a_sheet(paths[0], named):
            raise
        return read_as_both(source, named, wanted.layout, plugins)
    if named and not sheet and not all(matrix.sheet for matrix in matrices):
        if len(matrices) == 1 and holds_columns(matrices[0], named):
            return read_as_both(source, named, wanted.layout, plugins)
        raise InputError(
            f"the workflow uses the column {named[0]!r}, but names no sample sheet. "
            'Add samples = "FILE" under [data], or pass --samples.'
        )
    require_skipped(matrices, wanted.layout)
    return matrices, sheet


def _tidied(matrix: LabelledMatrix, sheet: Sheet, wanted: DataSettings) -> tuple[LabelledMatrix, Sheet]:
    """Less what only passes for a measurement, and with all that the user should know as notes."""
    matrix = without_design(matrix, sheet, wanted.sheet_columns)
    if not matrix.values.size:
        raise InputError(f"{matrix.source}: holds only {listed(matrix.passed_over)}. Is this the matrix?")
    sheet, codes = without_codes(sheet, labels=[name for name in (wanted.batch, wanted.group) if name])
    used = set(map(plain_name, wanted.sheet_columns))
    notes = (
        *matrix.feature_ids()[1],
        *matrix.notes,
        *passed_over_notes(matrix),
        *date_notes(matrix.column_ids),
        *(
            f"In {n}, {code} is taken as a missing value."
            for n, code in codes.items()
            if plain_name(n) in used
        ),
        *(copy_notes(matrix, sheet, wanted.response) if wanted.response else ()),
    )
    return replace(matrix, notes=notes), sheet


def read_new(
    matrix: object,
    samples: object,
    trained: Layout,
    features: Names,
    columns: Collection[str],
    plugins: Plugins,
) -> tuple[LabelledMatrix, Sheet | None]:
    """New samples for a model, from files like those of training or from a plain table of its `features`.

    `trained` is the layout of the training run, and `columns` are those that the model needs of a sheet.
    """
    read = _read_as_trained(matrix, trained, set(features), plugins)
    if samples is None and columns and not read.sheet and holds_columns(read, columns):
        samples = matrix
    return read, None if samples is None else read_sheet(samples, plugins, columns)


def _read_as_trained(source: object, trained: Layout, features: set[str], plugins: Plugins) -> LabelledMatrix:
    plain = trained.changed(columns=None, id_column=None, value_column=None, sample_column=None, layer=None)
    try:
        matrix = read_matrix(source, plugins, trained)
    except AbsentColumnError:
        matrix = read_matrix(source, plugins, plain)
        # A tool's file that lacks the quantity of training must not give another in its place.
        if any(choice.settings.keys() & {"columns", "value_column", "layer"} for choice in matrix.choices):
            raise
        return matrix
    if plain != trained and features.isdisjoint([*matrix.row_ids, *matrix.column_ids]):
        return read_matrix(source, plugins, plain)
    return matrix
