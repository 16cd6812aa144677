"""Fits a workflow's final model as a run does, without measuring how good it is."""

import warnings

from widefold.data.data import Data
from widefold.engine.check import require_suitable
from widefold.engine.checkpoint import Checkpoint
from widefold.engine.final import FinalFit
from widefold.engine.grid import Grid
from widefold.engine.nested import Choice, CrossValidation
from widefold.engine.plan import make_plan
from widefold.engine.threads import Threads, one_blas_thread
from widefold.engine.workers import Workers
from widefold.errors import InputError
from widefold.model.model import Model
from widefold.stages.caller import Caller
from widefold.workflow.schema import Workflow


def fit_model(workflow: Workflow, data: Data) -> tuple[FinalFit, Model]:
    grid, caller = Grid.for_workflow(workflow), Caller()
    require_suitable(workflow, data, caller)
    choice = (
        _tune_and_calibrate(workflow, grid, data)
        if grid.needs_inner_folds
        else Choice.untuned(grid, data.labels)
    )
    fitted = FinalFit(grid, choice, data, caller)
    for note in fitted.notes:
        warnings.warn(note, stacklevel=3)
    return fitted, fitted.model(workflow.data.batch)


def _tune_and_calibrate(workflow: Workflow, grid: Grid, data: Data) -> Choice:
    wanted = workflow.validation
    try:
        plan = make_plan(data, wanted.folds, wanted.distinct_repeats, nested=False)
    except InputError:
        if grid.combination_count > 1 or grid.has_covariates:
            raise
        warnings.warn(
            "A class is too small for folds, so the model is neither tuned nor calibrated.", stacklevel=4
        )
        return Choice.untuned(grid, data.labels)
    # One thread, since scikit-learn's n_jobs shares out the cores.
    workers = Workers(data, grid, Caller(), Threads(data, grid, 1), Checkpoint(None))
    with one_blas_thread():
        return CrossValidation.run(plan, workers, lambda done: None).choice()
