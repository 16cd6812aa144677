"""The permutation test of the whole pipeline, tuning included.

Its statistic is the score that the run reports: the lead measure over all repeats, less that of the
covariates alone if there are any. The folds never saw the labels, so every permutation uses the same
training sets and shares their label-free work.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from widefold import _core
from widefold.engine.choosing import Blend, Contest
from widefold.engine.plan import Plan
from widefold.engine.scores import CandidateScores
from widefold.engine.workers import Report, Workers, part_of
from widefold.numerics.arrays import Mask, Matrix, Vector
from widefold.numerics.blocks import MEMORY_CELLS, runs, runs_within
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Predictions

# A wave is the permutations that go through the folds together; the null scores are kept after each.
SHORTEST_WAVE, LONGEST_WAVE = 64, 1024
SCORES_HELD = 2 * MEMORY_CELLS
TOO_FEW_ARRANGEMENTS = 20
INNER_SHARE_OF_WORK = 0.7


def permutation_notes(labels: Labels) -> list[str]:
    log_count = labels.log_permutation_count()
    if log_count >= math.log(TOO_FEW_ARRANGEMENTS):
        return []
    return [
        f"Batches and groups allow only {round(math.exp(log_count))} arrangements of the labels, "
        "so the permutation p cannot be small."
    ]


def null_scores(workers: Workers, plan: Plan, count: int, first: int, report: Report) -> Iterator[Vector]:
    """The statistics of the permutations from number `first` on, a wave at a time."""
    grid, labels, repeats = workers.grid, workers.data.response, len(plan.splits)
    held_out = sum(len(rows.held_out) for rows in plan.training_sets) // repeats
    scores_each = (grid.size + 1) * labels.outcome.width * held_out
    fitting = SCORES_HELD // scores_each // SHORTEST_WAVE * SHORTEST_WAVE if grid.stacks else 0
    for wave in runs(count - first, min(max(fitting, SHORTEST_WAVE), LONGEST_WAVE)):
        start, size = first + wave.start, wave.stop - wave.start
        stack, total = labels.permuted(size, start), np.zeros(size)
        for some in runs_within(SCORES_HELD, repeats, scores_each * size):
            done, share = start + size * some.start / repeats, size * (some.stop - some.start) / repeats
            total += _Stack(workers, plan, stack, range(repeats)[some]).summed(
                part_of(report, done / count, share / count)
            )
        yield total / repeats


class _Stack:
    """Some permutations, in some of the repeats."""

    def __init__(self, workers: Workers, plan: Plan, labels: Labels, repeats: range) -> None:
        self.workers, self.grid, self.plan, self.labels, self.repeats = (
            workers,
            workers.grid,
            plan,
            labels,
            repeats,
        )
        self.folds = [fold for fold in plan.folds if fold.repeat in repeats]

    def summed(self, report: Report) -> Vector:
        """The inner folds try every candidate; each outer fold then fits only those that they chose."""
        share = INNER_SHARE_OF_WORK * self.grid.chooses
        blends = self._blends(part_of(report, 0, share))
        wanted: dict[int, Mask] = {}
        for fold, blend in zip(self.folds, blends, strict=True):
            wanted[fold.outer.training_set] = wanted.get(fold.outer.training_set, False) | (
                blend.weights != 0
            )
        scored = self._run(wanted, part_of(report, share, 1 - share))
        total = self._measured(scored, [blend.weights for blend in blends])
        if self.grid.has_covariates:
            total -= self._measured(scored, [0 * blend.weights for blend in blends])
        return total

    def _blends(self, report: Report) -> list[Blend]:
        inner: list[list[_core.Holdout]] = [fold.inner if self.grid.chooses else [] for fold in self.folds]
        every_candidate = np.ones((self.grid.size, len(self.labels)), bool)
        scored = self._run(
            {holdout.training_set: every_candidate for of_fold in inner for holdout in of_fold}, report
        )
        return [
            Contest.of(holdouts, self.plan, self.grid, self.labels, scored).blend()
            if holdouts
            else Blend.untuned(self.grid, len(self.labels))
            for holdouts in inner
        ]

    def _run(self, wanted: dict[int, Mask], report: Report) -> dict[int, CandidateScores]:
        tasks = [self.plan.task(number, self.labels, candidates) for number, candidates in wanted.items()]
        return dict(zip(wanted, self.workers.run(tasks, report), strict=True))

    def _measured(self, scored: dict[int, CandidateScores], weights: Sequence[Matrix]) -> Vector:
        outcome, folds = (
            self.labels.outcome,
            np.array([self.plan.splits[repeat].outer for repeat in self.repeats]),
        )
        scores = np.empty((len(folds), len(self.labels), folds.shape[1], outcome.width))
        for fold, of_fold in zip(self.folds, weights, strict=True):
            blended = scored[fold.outer.training_set].blended(of_fold, self.plan.positions(fold.outer))
            scores[fold.repeat - self.repeats.start][:, fold.outer.samples] = blended
        each = (Predictions(self.labels.values, *of_repeat) for of_repeat in zip(scores, folds, strict=True))
        return np.sum([outcome.lead.compute(predictions) for predictions in each], axis=0)
