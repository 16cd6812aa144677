"""Assembles a study from the files that a workflow names, or from objects in memory."""

from dataclasses import dataclass, replace

import numpy as np

from widefold.data import Data
from widefold.errors import InputError, listed
from widefold.labels import Labels
from widefold.plugins import Plugins
from widefold.study import annotations, audit
from widefold.study.inputs import fingerprint, read_matrix, read_sheet
from widefold.study.join import join
from widefold.study.matrix import LabelledMatrix
from widefold.study.sheet import Sheet
from widefold.workflow.schema import DataSection, Workflow


@dataclass(frozen=True)
class Study:
    data: Data
    notes: list[str]
    batch_table: audit.BatchTable | None
    fingerprints: dict[str, dict[str, str]]
    """Under each input's role, its "path" and "sha256"."""


@dataclass(frozen=True)
class Given:
    """Inputs that are in memory, and take the place of the workflow's files."""

    matrix: object = None
    samples: object = None


def load_study(workflow: Workflow, plugins: Plugins, given: Given) -> Study:
    wanted = workflow.data
    matrix_source = wanted.matrix if given.matrix is None else given.matrix
    sheet_source = wanted.samples if given.samples is None else given.samples
    if matrix_source is None:
        raise InputError('the workflow names no matrix. Add matrix = "FILE" under [data], or pass --matrix.')
    sheet = None if sheet_source is None else read_sheet(sheet_source, plugins)
    matrix = read_matrix(matrix_source, plugins)
    if sheet is None and matrix.sheet is None and wanted.columns:
        raise InputError(
            f"the workflow uses the column {wanted.columns[0]!r}, but names no sample sheet. "
            'Add samples = "FILE" under [data], or pass --samples.'
        )
    fingerprints = {"matrix": fingerprint(matrix_source, matrix)}
    if sheet:
        fingerprints["samples"] = fingerprint(sheet_source, sheet)
    data, notes = _assemble(*join(matrix, sheet), wanted, workflow.seed)
    table = audit.BatchTable.of(data)
    return Study(data, notes + (table.notes() if table else []), table, fingerprints)


def _assemble(matrix: LabelledMatrix, sheet: Sheet, wanted: DataSection, seed: int) -> tuple[Data, list[str]]:
    """`matrix` has samples in rows, and `sheet` has their rows in the same order."""
    features, notes = matrix.feature_ids()
    notes += matrix.notes
    if matrix.text_columns:
        notes.append(f"Columns of text in the matrix were passed over: {listed(matrix.text_columns)}.")
    rows, left_out = annotations.analysed_rows(sheet, matrix.sample_ids(), wanted)
    x, samples, sheet = matrix.rows(rows), matrix.sample_ids()[rows], sheet.rows(rows)
    declared_group = annotations.factor(sheet, samples, wanted.group) if wanted.group else None
    group, copies = audit.groups_with_copies(x, samples, declared_group)
    batch = annotations.factor(sheet, samples, wanted.batch) if wanted.batch else None
    columns = {name: sheet.column(name) for name in sheet.columns}
    data = Data(x, samples, features, batch=batch, group=group, sheet=columns, seed=seed)
    notes += left_out + copies
    if wanted.response:
        data = replace(data, labels=_response(data, sheet, wanted.response, wanted))
        notes += audit.class_notes(data) if data.classes else []
    return data, notes


def _response(data: Data, sheet: Sheet, name: str, wanted: DataSection) -> Labels:
    batches = data.batch.codes if data.batch else np.zeros(len(data.x), np.int64)
    groups = data.group.codes if data.group else np.arange(len(data.x))
    if wanted.response_type == "numeric":
        return Labels(annotations.numbers(sheet, data.samples, name)[None], (), batches, groups, data.seed)
    response = annotations.classes(sheet, data.samples, name, wanted.one_vs_rest)
    return Labels(response.codes[None], response.levels, batches, groups, data.seed)
