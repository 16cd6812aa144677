"""Fits a workflow's final model as a run does, without measuring how good it is."""

import warnings

from widefold.calls import Calls
from widefold.data import Data
from widefold.errors import InputError
from widefold.model import Model
from widefold.output.checkpoint import Checkpoint
from widefold.pipeline import FittedPipeline, fit_pipeline
from widefold.validation.grid import Grid
from widefold.validation.nested import Validation, cross_validate
from widefold.validation.plan import make_plan
from widefold.validation.threads import Threads, one_blas_thread
from widefold.validation.workers import Workers
from widefold.workflow.schema import Workflow


def fit_model(workflow: Workflow, data: Data) -> tuple[FittedPipeline, Model]:
    grid, calls = Grid.of(workflow), Calls()
    calls.check(workflow.methods, data)
    chosen = _tune_and_calibrate(workflow, grid, data) if grid.needs_inner_folds else Validation({})
    fitted = fit_pipeline(grid.candidate(chosen.candidate), data, calls)
    for note in fitted.notes:
        warnings.warn(note, stacklevel=3)
    return fitted, Model.of(fitted, data, chosen.sharpness, workflow.data.batch)


def _tune_and_calibrate(workflow: Workflow, grid: Grid, data: Data) -> Validation:
    wanted = workflow.validation
    try:
        plan = make_plan(data, data.response, wanted.folds, wanted.distinct_repeats, nested=False)
    except InputError:
        if grid.size > 1:
            raise
        warnings.warn(
            "A class is too small for folds, so the probabilities are not calibrated.", stacklevel=4
        )
        return Validation({})
    # One thread, since scikit-learn's n_jobs shares out the cores.
    workers = Workers(data, grid, Calls(), Threads(data, grid, 1), Checkpoint(None))
    with one_blas_thread():
        return cross_validate(plan, workers, lambda done: None)
