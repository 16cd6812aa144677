"""What a run would refuse, and what it would go on to do."""

import math
import textwrap
from collections.abc import Iterator
from datetime import timedelta

from widefold.data.data import Data
from widefold.engine.analyses import analysis_inputs
from widefold.engine.cost import affordable_jobs, estimated_seconds, matrix_bytes, working_bytes
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan, checked_plan, planned_fits
from widefold.engine.scales import require_scales
from widefold.engine.threads import one_blas_thread
from widefold.engine.walk import Walk
from widefold.errors import InputError
from widefold.plugins.manager import Plugins
from widefold.stages.caller import Caller, require_complete
from widefold.stages.fold import Fold
from widefold.study.limits import GIGABYTE
from widefold.study.loading import load_study
from widefold.study.overview import overview
from widefold.study.reading import Given
from widefold.words import counted, printable
from widefold.workflow.schema import Workflow

WIDTH, HEADING_WIDTH = 100, 21
PROGRAM_GIGABYTES = 0.3


def require_suitable(workflow: Workflow, data: Data, caller: Caller) -> None:
    """What can be told of the study as a whole, before any step is fitted."""
    require_scales(workflow, data.assay)
    caller.check(workflow.methods, data)
    if Grid.of(workflow.model_steps).paths and not data.varying.any():
        raise InputError("every feature is constant, so there is nothing to predict from. Check the matrix.")


def check_workflow(workflow: Workflow, plugins: Plugins, given: Given) -> Iterator[str]:
    """Describes the study and then the plan, a paragraph at a time. Raises InputError where a run would."""
    study, grid = load_study(workflow, plugins, given), Grid.for_workflow(workflow)
    yield _table(overview(study))
    require_suitable(workflow, study.data, Caller())
    plan, notes = checked_plan(study.data, grid, workflow.validation) if grid.reads_labels else (None, [])
    jobs = affordable_jobs(study.data, grid, None)
    with one_blas_thread():
        _rehearse(workflow, study.data, plan)
        cost = _cost(study.data, grid, plan, workflow.validation.permutations, jobs)
    yield _table(_facts(workflow, grid, plan) | cost)
    for note in study.notes + notes:
        yield textwrap.fill(f"Warning: {note}", WIDTH, subsequent_indent="  ")


def _rehearse(workflow: Workflow, data: Data, plan: Plan | None) -> None:
    """Walks up to the first step that reads labels: on the smallest training set, and on all samples."""
    if plan:
        smallest = min(plan.training_sets, key=lambda rows: len(rows.train))
        _prepare(
            Grid.of(workflow.model_steps).in_folds(plan.whole_batches),
            Fold(data.rows(smallest.train), data.rows(smallest.held_out)),
        )
    _prepare(Grid.of(workflow.model_steps), Fold.holding_none_out(data))
    for method, given in analysis_inputs(workflow, data, Caller()):
        require_complete(method, given)


def _prepare(grid: Grid, fold: Fold) -> None:
    for prepared in Walk(grid, Caller()).prepared(fold):
        for method in grid.screens or [path.predictor for path in grid.paths]:
            require_complete(method, prepared.fold.train)


def _facts(workflow: Workflow, grid: Grid, plan: Plan | None) -> dict[str, str]:
    steps = [
        f"{number}. {step} ({len(step.options):,} candidates)"
        if len(step.options) > 1
        else f"{number}. {step.options[0]}"
        for number, step in enumerate(workflow.steps, start=1)
    ]
    facts = {"Steps": "\n".join(steps)}
    if plan is None:
        return facts | {"Fits": "1, on all samples"}
    repeats, folds, permutations = (
        len(plan.splits),
        len(plan.folds) // len(plan.splits),
        workflow.validation.permutations,
    )
    return facts | {
        "Folds": f"{folds:,}, repeated {repeats:,} times" if repeats > 1 else f"{folds:,}",
        "Permutations": f"{permutations:,}" if grid.paths else "none, as nothing is predicted",
        "Fits": f"{planned_fits(plan, grid, permutations):,}, and the final one on all samples",
    }


def _cost(data: Data, grid: Grid, plan: Plan | None, permutations: int, jobs: int) -> dict[str, str]:
    size = (matrix_bytes(data) + working_bytes(data, grid, jobs)) / GIGABYTE + PROGRAM_GIGABYTES
    cost = {"Memory": f"about {size:,.1f} GB, with {counted(jobs, 'thread')}"}
    if plan and grid.paths:
        seconds = estimated_seconds(data, grid, plan, permutations) / jobs
        cost["Time"] = f"about {timedelta(seconds=math.ceil(seconds))} for the folds and permutations"
    return cost


def _table(facts: dict[str, str]) -> str:
    rows = (heading.ljust(HEADING_WIDTH) + text for heading, text in facts.items())
    return printable("\n".join(row.replace("\n", "\n" + " " * HEADING_WIDTH) for row in rows))
