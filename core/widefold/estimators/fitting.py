"""Fits a workflow's final model as a run does, without measuring how good it is."""

import warnings

from widefold.data.data import Data
from widefold.engine.checkpoint import Checkpoint
from widefold.engine.final import FittedPipeline, fit_pipeline
from widefold.engine.grid import Grid
from widefold.engine.nested import Validation, cross_validate
from widefold.engine.plan import make_plan
from widefold.engine.threads import Threads, one_blas_thread
from widefold.engine.workers import Workers
from widefold.errors import InputError
from widefold.model.model import Model
from widefold.stages.caller import Caller
from widefold.workflow.schema import Workflow


def fit_model(workflow: Workflow, data: Data) -> tuple[FittedPipeline, Model]:
    grid, caller = Grid.of(workflow), Caller()
    caller.check(workflow.methods, data)
    chosen = _tune_and_calibrate(workflow, grid, data) if grid.needs_inner_folds else Validation({})
    fitted = fit_pipeline(grid.candidate(chosen.candidate), data, caller)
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
    workers = Workers(data, grid, Caller(), Threads(data, grid, 1), Checkpoint(None))
    with one_blas_thread():
        return cross_validate(plan, workers, lambda done: None)
