"""Assembles a study from the files that a workflow names."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from widefold.data import Data
from widefold.errors import InputError, listed
from widefold.labels import Labels
from widefold.plugins import Plugins
from widefold.study import annotations, audit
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
    if wanted.matrix is None or wanted.samples is None:
        absent = "matrix" if wanted.matrix is None else "samples"
        raise InputError(
            f'the workflow names no {absent} file. Add {absent} = "FILE" under [data], or pass --{absent}.'
        )
    sheet = Sheet.read(wanted.samples)
    return assemble(*join(LabelledMatrix.read(wanted.matrix), sheet), wanted, workflow.seed)


def assemble(matrix: LabelledMatrix, sheet: Sheet, wanted: DataSection, seed: int) -> Study:
    """`matrix` has samples in rows, and `sheet` has their rows in the same order."""
    features, notes = matrix.feature_ids()
    if matrix.text_columns:
        notes.append(f"Columns of text in the matrix were passed over: {listed(matrix.text_columns)}.")
    rows, left_out = annotations.analysed_rows(sheet, matrix.sample_ids(), wanted)
    samples, sheet = matrix.sample_ids()[rows], sheet.rows(rows)
    x = np.ascontiguousarray(matrix.values if len(rows) == len(matrix.values) else matrix.values[rows])
    declared_group = annotations.factor(sheet, samples, wanted.group) if wanted.group else None
    group, copies = audit.groups_with_copies(x, samples, declared_group)
    batch = annotations.factor(sheet, samples, wanted.batch) if wanted.batch else None
    columns = {name: sheet.column(name) for name in sheet.columns}
    data = Data(x, samples, features, batch=batch, group=group, sheet=columns, seed=seed)
    notes += left_out + copies
    if wanted.response:
        data = replace(data, labels=_response(data, sheet, wanted.response, wanted))
        notes += audit.class_notes(data) if data.classes else []
    table = audit.BatchTable.of(data)
    return Study(data, notes + (table.notes() if table else []), table, fingerprints(wanted))


def _response(data: Data, sheet: Sheet, name: str, wanted: DataSection) -> Labels:
    batches = data.batch.codes if data.batch else np.zeros(len(data.x), np.int64)
    groups = data.group.codes if data.group else np.arange(len(data.x))
    if wanted.response_type == "numeric":
        return Labels(annotations.numbers(sheet, data.samples, name)[None], (), batches, groups, data.seed)
    response = annotations.classes(sheet, data.samples, name, wanted.one_vs_rest)
    return Labels(response.codes[None], response.levels, batches, groups, data.seed)


def fingerprints(wanted: DataSection) -> dict[str, dict[str, str]]:
    """Each input file's path and SHA-256."""
    files = {"matrix": wanted.matrix, "samples": wanted.samples}
    return {role: {"path": str(path), "sha256": _digest(path)} for role, path in files.items() if path}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
