"""The permutation test of the whole pipeline, tuning included.

Its statistic is the balanced accuracy of the first repeat. Labels move only within that repeat's
folds, so every permutation has the same training sets and shares their label-free work.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from widefold.engine.choosing import HeldOut
from widefold.engine.plan import Plan, make_plan
from widefold.engine.task import Outcome, Task
from widefold.engine.workers import Report, Workers
from widefold.numerics.arrays import Indices, Mask, Vector
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import balanced_accuracy

# A wave is the permutations that go through the folds together; the null scores are kept after each.
LONGEST_WAVE = 1024
SCORES_PER_WAVE = 2**23
SHORTEST_WAVE = 64
# Fixed folds are used only if they allow this many arrangements for each permutation asked for.
ARRANGEMENTS_PER_PERMUTATION = 20
TIE = 1e-12
TOO_FEW_ARRANGEMENTS = 20


@dataclass(frozen=True)
class _Trial:
    """A stack of permutations that share folds."""

    plan: Plan
    labels: Labels


def p_value(observed: float, null: Vector) -> float:
    return float((1 + np.count_nonzero(null >= observed - TIE)) / (1 + len(null)))


def permutation_notes(labels: Labels) -> list[str]:
    log_count = labels.design().log_permutation_count(None)
    if log_count >= math.log(TOO_FEW_ARRANGEMENTS):
        return []
    return [
        f"Batches and groups allow only {round(math.exp(log_count))} arrangements of the labels, "
        "so the permutation p cannot be small."
    ]


def null_scores(
    workers: Workers, folds: int | str, count: int, first: int, report: Report
) -> Iterator[Vector]:
    """The scores of the permutations from number `first` on, a wave at a time."""
    data, grid, labels = workers.data, workers.grid, workers.data.response
    plan = make_plan(data, labels, folds, repeats=1, nested=grid.size > 1)
    split = plan.splits[0]
    within_folds, freely = (labels.design().log_permutation_count(blocks) for blocks in (split, None))
    keeps_folds = within_folds >= min(math.log(ARRANGEMENTS_PER_PERMUTATION * (count + 1)), freely)
    length = _wave_length(plan, workers) if keeps_folds else SHORTEST_WAVE
    for start in range(first, count, length):
        permuted = labels.permuted(min(length, count - start), start, split if keeps_folds else None)
        if keeps_folds:
            trials = [_Trial(plan, permuted)]
        else:
            trials = [_Trial(make_plan(data, one, folds, 1, grid.size > 1), one) for one in permuted]
        yield _wave(trials, workers, _part_of(report, start / count, len(permuted) / count))


def _wave_length(plan: Plan, workers: Workers) -> int:
    if not workers.grid.stacks:
        return SHORTEST_WAVE
    scores_each = workers.grid.size * len(workers.data.classes) * sum(len(t.held_out) for t in plan.tasks)
    return min(
        LONGEST_WAVE, max(SCORES_PER_WAVE // scores_each // SHORTEST_WAVE * SHORTEST_WAVE, SHORTEST_WAVE)
    )


def _part_of(report: Report, start: float, share: float) -> Report:
    return lambda done: report(start + share * done)


def _wave(trials: list[_Trial], workers: Workers, report: Report) -> Vector:
    """The inner folds try every candidate; each outer fold then fits only the one they chose."""
    size = workers.grid.size
    inner_share = 0.8 if size > 1 else 0.0
    every_candidate = [
        {
            reading.task: np.ones((size, len(t.labels)), bool)
            for fold in t.plan.folds
            for reading in fold.inner
        }
        for t in trials
    ]
    inner = _run(trials, every_candidate, workers, _part_of(report, 0, inner_share))
    chosen = [_choices(trial, outcomes) for trial, outcomes in zip(trials, inner, strict=True)]
    the_chosen = [
        {
            fold.outer.task: np.arange(size)[:, None] == best
            for fold, best in zip(t.plan.folds, bests, strict=True)
        }
        for t, bests in zip(trials, chosen, strict=True)
    ]
    outer = _run(trials, the_chosen, workers, _part_of(report, inner_share, 1 - inner_share))
    return np.concatenate([_scores(*parts) for parts in zip(trials, chosen, outer, strict=True)])


def _run(
    trials: list[_Trial], wanted: list[dict[int, Mask]], workers: Workers, report: Report
) -> list[dict[int, Outcome]]:
    tasks = [
        Task(trial.plan.tasks[number].train, trial.plan.tasks[number].held_out, trial.labels, candidates)
        for trial, by_task in zip(trials, wanted, strict=True)
        for number, candidates in by_task.items()
    ]
    outcomes = iter(workers.run(tasks, report))
    return [{number: next(outcomes) for number in by_task} for by_task in wanted]


def _choices(trial: _Trial, outcomes: dict[int, Outcome]) -> list[Indices]:
    first = np.zeros(len(trial.labels), np.int64)
    return [
        HeldOut.read(fold.inner, trial.plan, outcomes).best(trial.labels) if fold.inner else first
        for fold in trial.plan.folds
    ]


def _scores(trial: _Trial, chosen: list[Indices], outcomes: dict[int, Outcome]) -> Vector:
    predicted = np.empty_like(trial.labels.values)
    for fold, best in zip(trial.plan.folds, chosen, strict=True):
        scores = HeldOut.read([fold.outer], trial.plan, outcomes).scores
        predicted[:, fold.outer.samples] = scores[best, np.arange(len(best))].argmax(axis=-1)
    return balanced_accuracy(trial.labels, predicted)
