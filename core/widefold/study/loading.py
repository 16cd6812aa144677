"""Assembles a study from the files that a workflow names, or from objects in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import cast

from widefold.data.data import Data
from widefold.data.profile import Profile, profile
from widefold.errors import InputError, listed
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.labels import Labels
from widefold.outcomes.outcome import ResponseColumn
from widefold.plugins.manager import Plugins
from widefold.samples.columns import factor_of
from widefold.samples.sheet import Sheet
from widefold.samples.units import Units
from widefold.study import audit
from widefold.study.inclusion import analysed_rows
from widefold.study.inputs import fingerprint, read_matrix, read_sheet
from widefold.study.join import join
from widefold.study.matrix import LabelledMatrix
from widefold.study.merging import file_name, merge, with_file_column
from widefold.study.tidying import date_notes, passed_over_notes, without_design
from widefold.workflow.schema import FILE_COLUMN, DataSettings, Workflow

Fingerprints = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Study:
    data: Data
    notes: list[str]
    copies: list[str]
    """Each pair of identical samples, as "a = b"."""
    batch_table: audit.BatchTable | None
    fingerprints: Fingerprints
    """Under each input's role, its "path" and "sha256"."""

    @cached_property
    def profile(self) -> Profile:
        return profile(self.data.x)


@dataclass(frozen=True)
class Given:
    """Inputs that are in memory, and take the place of the workflow's files."""

    matrix: object = None
    samples: object = None


def load_study(workflow: Workflow, plugins: Plugins, given: Given) -> Study:
    wanted = workflow.data
    sources = _matrices(wanted.matrix if given.matrix is None else given.matrix)
    if len(sources) > 1:
        wanted = wanted.model_copy(update={"batch": wanted.batch or FILE_COLUMN})
    sheet_source = wanted.samples if given.samples is None else given.samples
    matrix, sheet, fingerprints = _read(sources, sheet_source, wanted, plugins)
    matrix = without_design(matrix, sheet, wanted.columns)
    return _assemble(matrix, sheet, wanted, workflow.seed, fingerprints)


def _matrices(source: object) -> Sequence[object]:
    if source is None:
        raise InputError('the workflow names no matrix. Add matrix = "FILE" under [data], or pass --matrix.')
    is_list_of_files = isinstance(source, list | tuple) and source and isinstance(source[0], str | PathLike)
    return cast(Sequence[object], source) if is_list_of_files else [source]


def _read(
    sources: Sequence[object], sheet_source: object, wanted: DataSettings, plugins: Plugins
) -> tuple[LabelledMatrix, Sheet, Fingerprints]:
    """One matrix with samples in rows, their annotations in the same order, and the inputs' fingerprints."""
    given = None if sheet_source is None else read_sheet(sheet_source, plugins, wanted.columns)
    parts, fingerprints = [], {}
    for number, source in enumerate(sources, start=1):
        matrix = read_matrix(source, plugins)
        if not (given or matrix.sheet) and (lacking := [c for c in wanted.columns if c != FILE_COLUMN]):
            raise InputError(
                f"the workflow uses the column {lacking[0]!r}, but names no sample sheet. "
                'Add samples = "FILE" under [data], or pass --samples.'
            )
        fingerprints["matrix" if number == 1 else f"matrix {number}"] = fingerprint(source, matrix)
        parts.append(join(matrix, given))
    if given:
        fingerprints["samples"] = fingerprint(sheet_source, given)
    matrix, sheet = merge(parts) if len(parts) > 1 else parts[0]
    if FILE_COLUMN in wanted.columns:
        sheet = with_file_column(sheet, file_name(matrix.source))
    if sheet.source == matrix.source and given:
        # One file serves as both, and its features are no annotations.
        features = set(matrix.column_ids) - {sheet.spelling(name) for name in wanted.columns}
        sheet = replace(sheet, columns={name: v for name, v in sheet.columns.items() if name not in features})
    return matrix, sheet, fingerprints


def _assemble(
    matrix: LabelledMatrix, sheet: Sheet, wanted: DataSettings, seed: int, fingerprints: Fingerprints
) -> Study:
    features, notes = matrix.feature_ids()
    notes += [*matrix.notes, *passed_over_notes(matrix), *date_notes(matrix.column_ids)]
    if not matrix.values.size:
        raise InputError(f"{matrix.source}: holds only {listed(matrix.passed_over)}. Is this the matrix?")
    rows, left_out = analysed_rows(sheet, matrix.sample_ids(), wanted)
    x, samples, sheet = matrix.rows(rows), matrix.sample_ids()[rows], sheet.rows(rows)
    declared_group = factor_of(sheet, samples, wanted.group) if wanted.group else None
    group, copies = audit.groups_with_copies(x, samples, declared_group)
    batch = factor_of(sheet, samples, wanted.batch) if wanted.batch else None
    columns = {name: sheet.column(name) for name in sheet.columns}
    data = Data(x, samples, features, batch=batch, group=group, sheet=columns, seed=seed)
    notes += left_out
    if copies:
        notes.append(f"Some samples are copies, so each set stays in one fold: {listed(copies)}.")
    if wanted.response:
        column = ResponseColumn(sheet, samples, wanted.response, wanted.one_vs_rest)
        outcome, values = OUTCOMES[wanted.response_type].read(column)
        data = data.with_labels(Labels(values[None], outcome, Units.of(len(x), batch, group, seed)))
        notes += outcome.notes(values)
    table = audit.BatchTable.of(data)
    return Study(data, notes + (table.notes() if table else []), copies, table, fingerprints)
