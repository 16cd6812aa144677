"""The folds of a study, as the Rust core plans them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widefold import _core
from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.task import Task
from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Mask, Matrix
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Predictions
from widefold.workflow.schema import ValidateSettings

MOST_FITS = 100_000_000
MOST_PLANNED_SAMPLES = 25_000_000


@dataclass(frozen=True)
class Plan:
    splits: list[_core.Split]
    """One for each repeat."""
    training_sets: list[_core.TrainingSet]
    """The distinct ones, which folds share."""
    folds: list[_core.OuterFold]
    whole_batches: bool
    """Whether those are what the folds hold out."""

    def positions(self, holdout: _core.Holdout) -> Indices:
        """Where a holdout's samples are among all those that its training set scores."""
        return self.training_sets[holdout.training_set].held_out.searchsorted(holdout.samples)

    def task(self, number: int, labels: Labels, wanted: Mask) -> Task:
        rows = self.training_sets[number]
        return Task(rows.train, rows.held_out, labels, wanted, self.whole_batches)

    def by_repeat(self, labels: Labels, scores: Sequence[Matrix]) -> Predictions:
        """Each outer fold's scores for its samples, laid out with a vector for each repeat."""
        folds = np.array([split.outer for split in self.splits])
        laid_out = np.empty((*folds.shape, scores[0].shape[-1]))
        for fold, values in zip(self.folds, scores, strict=True):
            laid_out[fold.repeat, fold.outer.samples] = values
        return Predictions(labels.values.repeat(len(folds), axis=0), laid_out, folds)


def make_plan(data: Data, folds: int | str, repeats: int, nested: bool) -> Plan:
    labels = data.response
    try:
        splits = [labels.split(folds, 0)]
        _require_plannable(splits[0], repeats)
        splits += [labels.split(folds, repeat) for repeat in range(1, repeats)]
    except _core.SplitError as error:
        raise InputError(_explain(data, folds, *error.args)) from None
    return Plan(splits, *labels.stratified().plan(splits, nested), whole_batches=folds == "batch")


def checked_plan(data: Data, grid: Grid, wanted: ValidateSettings) -> tuple[Plan, list[str]]:
    """The plan of a run, if it can be carried out, and notes on where it falls short."""
    plan = make_plan(data, wanted.folds, wanted.distinct_repeats, grid.needs_inner_folds)
    _require_feasible(plan, grid, wanted.permutations)
    return plan, _notes(plan, grid, wanted.folds)


def _require_plannable(split: _core.Split, repeats: int) -> None:
    folds = int(split.outer.max()) + 1
    if folds * repeats * len(split.outer) > MOST_PLANNED_SAMPLES:
        raise InputError(
            f"{folds * repeats:,} folds of {len(split.outer):,} samples are past the limit of "
            f"{MOST_PLANNED_SAMPLES:,} for their product. Ask for fewer folds or repeats."
        )


def planned_fits(plan: Plan, grid: Grid, permutations: int) -> int:
    """Every combination on every training set; for each permutation, only the chosen ones in outer folds."""
    inner = {holdout.training_set for fold in plan.folds for holdout in fold.inner} if grid.chooses else set()
    outer = len(plan.folds) * (grid.combination_count if grid.averages else 1)
    each_permutation = len(inner) * grid.combination_count + outer if grid.paths else 0
    return len(plan.training_sets) * grid.combination_count + permutations * each_permutation


def _require_feasible(plan: Plan, grid: Grid, permutations: int) -> None:
    if (fits := planned_fits(plan, grid, permutations)) > MOST_FITS:
        raise InputError(
            f"the workflow needs {fits:,} fits, past the limit of {MOST_FITS:,}. "
            "Tune fewer values, or ask for fewer permutations or repeats."
        )


def _notes(plan: Plan, grid: Grid, folds: int | str) -> list[str]:
    """Refuses tuning that has no inner folds to do it in, and tells of folds that fall short."""
    notes = []
    if grid.needs_inner_folds and not all(fold.inner for fold in plan.folds):
        if grid.combination_count > 1 or grid.has_covariates:
            raise InputError(
                "a class has too few samples (or groups) to tune inside the folds; it needs at least 3. "
                "Remove `tune`, `either` and `covariates`, or leave the class out with `keep`."
            )
        untuned = " take the middle of the settings to tune, and" * (grid.size > 1)
        notes.append(
            f"A class is too small for inner folds, so the validated models{untuned} are not calibrated."
        )
    made = len(plan.folds) // len(plan.splits)
    if isinstance(folds, int) and made < folds:
        notes.append(
            f"There are only {made} samples, groups or events, so there are {made} folds, not {folds}."
        )
    return notes


def _explain(data: Data, folds: int | str, kind: str, code: int) -> str:
    if kind == "group across batches" and data.group:
        return (
            f'folds = "batch" would split the group {data.group.levels[code]!r}, which has samples in '
            "more than one batch. Use a number of folds."
        )
    if kind != "rare stratum" or len(strata := data.response.strata().levels) < 2:
        return "there are too few samples, groups or batches to hold any out. At least two are needed."
    unit = "batch" if folds == "batch" else "group" if data.group else "sample"
    return (
        f"the class {strata[code]!r} cannot be in every training set: it needs more than one {unit}. "
        "Leave it out with `keep`, or merge it with another class."
    )
