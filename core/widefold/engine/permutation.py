"""The permutation test of the whole pipeline, tuning included.

Its statistic is the lead measure of the first repeat. Labels move only within that repeat's folds,
so every permutation has the same training sets and shares their label-free work.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from widefold.engine.choosing import Contest, untuned
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan, make_plan
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task
from widefold.engine.workers import Report, Workers
from widefold.numerics.arrays import Indices, Mask, Vector
from widefold.numerics.blocks import MEMORY_CELLS
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Predictions

# A wave is the permutations that go through the folds together; the null scores are kept after each.
SHORTEST_WAVE, LONGEST_WAVE = 64, 1024
# Fixed folds are used only if they allow this many arrangements for each permutation asked for.
ARRANGEMENTS_PER_PERMUTATION = 20
TOO_FEW_ARRANGEMENTS = 20
INNER_SHARE_OF_WORK = 0.8


def permutation_notes(labels: Labels) -> list[str]:
    log_count = labels.log_permutation_count()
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

    def planned(labels: Labels) -> Plan:
        return make_plan(data, labels, folds, repeats=1, nested=grid.size > 1)

    plan = planned(labels)
    enough = min(math.log(ARRANGEMENTS_PER_PERMUTATION * (count + 1)), labels.log_permutation_count())
    keeps_folds = labels.log_permutation_count(within=plan.splits[0]) >= enough
    length = _wave_length(plan, grid, labels) if keeps_folds else SHORTEST_WAVE
    for start in range(first, count, length):
        size = min(length, count - start)
        if keeps_folds:
            stacks = [_Stack(grid, plan, labels.permuted(size, start, within=plan.splits[0]))]
        else:
            stacks = [_Stack(grid, planned(one), one) for one in labels.permuted(size, start)]
        yield _wave(stacks, workers, _part_of(report, start / count, size / count))


def _wave_length(plan: Plan, grid: Grid, labels: Labels) -> int:
    scores_each = grid.size * labels.outcome.width * sum(len(rows.held_out) for rows in plan.training_sets)
    fitting = 2 * MEMORY_CELLS // scores_each // SHORTEST_WAVE * SHORTEST_WAVE if grid.stacks else 0
    return min(max(fitting, SHORTEST_WAVE), LONGEST_WAVE)


def _part_of(report: Report, start: float, share: float) -> Report:
    return lambda done: report(start + share * done)


class _Stack:
    """Permutations that share folds. Tasks and their scores go by the numbers of the plan's training sets."""

    def __init__(self, grid: Grid, plan: Plan, labels: Labels) -> None:
        self.grid, self.plan, self.labels = grid, plan, labels
        self.chosen: list[Indices] = []
        """For each outer fold, the candidate of each permutation."""

    def inner_tasks(self) -> dict[int, Task]:
        every_candidate = np.ones((self.grid.size, len(self.labels)), bool)
        numbers = (holdout.training_set for fold in self.plan.folds for holdout in fold.inner)
        return {number: self._task(number, every_candidate) for number in numbers}

    def choose(self, scored: dict[int, CandidateScores]) -> None:
        self.chosen = [
            Contest.of(fold.inner, self.plan, self.grid, self.labels, scored).winners()
            if fold.inner
            else np.full(len(self.labels), untuned(self.grid))
            for fold in self.plan.folds
        ]

    def outer_tasks(self) -> dict[int, Task]:
        candidates = np.arange(self.grid.size)[:, None]
        return {
            fold.outer.training_set: self._task(fold.outer.training_set, candidates == chosen)
            for fold, chosen in zip(self.plan.folds, self.chosen, strict=True)
        }

    def statistics(self, scored: dict[int, CandidateScores]) -> Vector:
        outcome, folds = self.labels.outcome, self.plan.splits[0].outer
        scores = np.empty((len(self.labels), len(folds), outcome.width))
        for fold, chosen in zip(self.plan.folds, self.chosen, strict=True):
            of_chosen = scored[fold.outer.training_set].values[chosen, np.arange(len(chosen))]
            scores[:, fold.outer.samples] = of_chosen[:, self.plan.positions(fold.outer)]
        return outcome.lead.compute(Predictions(self.labels.values, scores, folds))

    def _task(self, number: int, wanted: Mask) -> Task:
        rows = self.plan.training_sets[number]
        return Task(rows.train, rows.held_out, self.labels, wanted)


def _wave(stacks: list[_Stack], workers: Workers, report: Report) -> Vector:
    """The inner folds try every candidate; each outer fold then fits only the one that they chose."""
    share = INNER_SHARE_OF_WORK if workers.grid.size > 1 else 0.0
    inner = _run_together([stack.inner_tasks() for stack in stacks], workers, _part_of(report, 0, share))
    for stack, scored in zip(stacks, inner, strict=True):
        stack.choose(scored)
    outer = _run_together(
        [stack.outer_tasks() for stack in stacks], workers, _part_of(report, share, 1 - share)
    )
    return np.concatenate([stack.statistics(scored) for stack, scored in zip(stacks, outer, strict=True)])


def _run_together(
    tasks: Sequence[dict[int, Task]], workers: Workers, report: Report
) -> list[dict[int, CandidateScores]]:
    in_order = iter(workers.run([task for of_stack in tasks for task in of_stack.values()], report))
    return [{number: next(in_order) for number in of_stack} for of_stack in tasks]
