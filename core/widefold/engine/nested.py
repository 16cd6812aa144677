"""Repeated nested cross-validation of the observed labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from widefold import _core
from widefold.engine.choosing import Blend, Contest
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan
from widefold.engine.scores import CandidateScores
from widefold.engine.workers import Report, Workers
from widefold.numerics.arrays import Indices, State
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Predictions
from widefold.results.summary import Candidate


@dataclass(frozen=True)
class Choice:
    """What to refit on all samples."""

    blend: Blend
    calibration: State = field(default_factory=dict)

    @classmethod
    def untuned(cls, grid: Grid, labels: Labels | None) -> "Choice":
        """With no held-out scores, all that can be learned is how common each response is."""
        blend = Blend.untuned(grid)
        if labels is None or not grid.paths:
            return cls(blend)
        constant = labels.outcome.constant_predictions(labels.values[0])
        return cls(
            blend, labels.outcome.calibration(constant, 1, False, grid.setting(blend.lead).holds_prior)
        )


@dataclass(frozen=True)
class CrossValidation:
    """Reads the results from every candidate's scores on every training set."""

    plan: Plan
    grid: Grid
    labels: Labels
    scored: dict[int, CandidateScores]

    @classmethod
    def run(cls, plan: Plan, workers: Workers, report: Report) -> "CrossValidation":
        labels, everything = workers.data.response, np.ones((workers.grid.size, 1), bool)
        tasks = [plan.task(number, labels, everything) for number in range(len(plan.training_sets))]
        return cls(plan, workers.grid, labels, dict(enumerate(workers.run(tasks, report))))

    @cached_property
    def pooled(self) -> Contest:
        """For the model of all samples, the outer folds are what the inner folds are for theirs."""
        return self._contest([fold.outer for fold in self.plan.folds])

    def choice(self) -> Choice:
        blend = self.pooled.blend()
        return Choice(blend, self.pooled.calibration(blend, repeats=len(self.plan.splits)))

    def forecasts(self, among: Indices | slice = slice(None)) -> Predictions:
        """With a vector for each repeat. Each fold's inner folds choose among these, and calibrate."""
        found = []
        for fold, choice in zip(self.plan.folds, self._choices(among), strict=True):
            scores = self.scored[fold.outer.training_set].blended(
                choice.blend.weights, self.plan.positions(fold.outer)
            )
            found.append(self.labels.outcome.forecast(scores[0], choice.calibration))
        return self.plan.by_repeat(self.labels, found)

    def candidates(self, final: Blend) -> list[Candidate]:
        """Each combination's own score. The best of these is optimistic; the nested score is not."""
        lead, tuned, grid = self.labels.outcome.lead, self.pooled.tuned[:, 0].tolist(), self.grid
        scores = lead.compute(self.pooled.alone(self.pooled.tuned))[:, 0].tolist()
        shares = np.mean(
            [inner.blend().shares if inner else Blend.untuned(grid).shares for inner in self._inner], axis=0
        )
        uses = np.bincount(list(map(grid.combination, range(grid.size))), shares[:, 0])
        return [
            Candidate(
                settings=list(map(str, grid.varied(candidate))),
                stages=[method.stage for method in grid.varied(candidate)],
                features=self.pooled.feature_counts[candidate, 0],
                share_of_folds=uses[combination],
                share_of_model=final.shares[candidate, 0],
                final=candidate == final.lead,
                **{lead.name: scores[combination]},
            )
            for combination, candidate in enumerate(tuned)
        ]

    @cached_property
    def _inner(self) -> list[Contest | None]:
        return [self._contest(fold.inner) if fold.inner else None for fold in self.plan.folds]

    def _contest(self, holdouts: list[_core.Holdout]) -> Contest:
        return Contest.of(holdouts, self.plan, self.grid, self.labels, self.scored)

    def _choices(self, among: Indices | slice) -> Iterator[Choice]:
        for fold, inner in zip(self.plan.folds, self._inner, strict=True):
            if inner:
                yield Choice(blend := inner.blend(among), inner.calibration(blend))
            else:
                yield Choice.untuned(
                    self.grid, self.labels.rows(self.plan.training_sets[fold.outer.training_set].train)
                )
