"""Assembles a study from its inputs: the samples to analyse, their roles and their response."""

from dataclasses import dataclass

from widefold.data.data import Data
from widefold.errors import listed
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.response import ResponseColumn
from widefold.plugins.manager import Plugins
from widefold.samples.columns import factor_of
from widefold.samples.covariates import Covariate, Covariates
from widefold.study import audit
from widefold.study.inclusion import analysed_rows
from widefold.study.reading import Fingerprints, Given, read_inputs
from widefold.study.relatives import groups_with_copies, labelled
from widefold.study.values import measured
from widefold.workflow.reading import Layout
from widefold.workflow.schema import Workflow


@dataclass(frozen=True)
class Study:
    data: Data
    notes: list[str]
    copies: list[str]
    """Each pair of identical samples, as "a = b"."""
    batch_table: audit.BatchTable | None
    fingerprints: Fingerprints
    layout: Layout
    """How the matrix was read."""


def load_study(workflow: Workflow, plugins: Plugins, given: Given) -> Study:
    inputs, seed = read_inputs(workflow.data, plugins, given), workflow.seed
    matrix, sheet, wanted = inputs.matrix, inputs.sheet, inputs.settings
    features, notes = matrix.feature_ids()[0], list(matrix.notes)
    rows, left_out = analysed_rows(sheet, matrix.sample_ids(), wanted)
    x, samples, sheet = matrix.rows(rows), matrix.sample_ids()[rows], sheet.rows(rows)
    x, assay = measured(x, workflow, matrix.assay)
    declared_group = factor_of(sheet, samples, wanted.group) if wanted.group else None
    batch = factor_of(sheet, samples, wanted.batch) if wanted.batch else None
    group, copies = groups_with_copies(x, samples, declared_group)
    codings = [Covariate.of(sheet, samples, name) for name in wanted.covariates]
    covariates = Covariates.read(codings, sheet, samples) if codings else None
    columns = {name: sheet.column(name) for name in sheet.columns}
    data = Data(
        x,
        samples,
        features,
        batch=batch,
        group=group,
        sheet=columns,
        seed=seed,
        covariates=covariates,
        annotations=inputs.annotations,
        assay=assay,
        orders=sheet.orders,
    )
    notes += left_out
    if copies:
        notes.append(f"Some samples are copies, so each set stays in one fold: {listed(copies)}.")
    if wanted.response:
        column = ResponseColumn(sheet, samples, wanted.response, wanted)
        outcome, values = OUTCOMES[wanted.response_type].read(column)
        data, near = labelled(data, outcome, values, across_batches=workflow.validation.folds != "batch")
        notes += [*near, *outcome.notes(values)]
    table = audit.BatchTable.of(data)
    return Study(
        data, notes + (table.notes() if table else []), copies, table, inputs.fingerprints, wanted.layout
    )
