"""Repeated nested cross-validation of the observed labels."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from widefold import _core
from widefold.engine.baselines import baselines
from widefold.engine.choosing import Contest, untuned
from widefold.engine.plan import Plan
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task
from widefold.engine.workers import Report, Workers
from widefold.numerics.arrays import Indices, State, Table
from widefold.outcomes.measure import Performance, Predictions
from widefold.results.summary import Alternative, Candidate, Validated


@dataclass(frozen=True)
class Choice:
    """What to refit on all samples."""

    candidate: int = 0
    calibration: State = field(default_factory=dict)


@dataclass(frozen=True)
class Validation:
    choice: Choice = field(default_factory=Choice)
    stability: dict[str, float] = field(default_factory=dict)
    """For each feature that any outer fold's model used, the share of folds that did."""
    predictions: Table | None = None
    summary: Validated = field(default_factory=Validated)


class CrossValidation:
    """Scores every candidate on every training set, and reads the results from those scores."""

    def __init__(self, plan: Plan, workers: Workers, report: Report) -> None:
        self.plan, self.data, self.grid = plan, workers.data, workers.grid
        self.labels, self.outcome = self.data.response, self.data.response.outcome
        outer, everything = (
            {fold.outer.training_set for fold in plan.folds},
            np.ones((self.grid.size, 1), bool),
        )
        tasks = [
            Task(rows.train, rows.held_out, self.labels, everything, records_signatures=number in outer)
            for number, rows in enumerate(plan.training_sets)
        ]
        self.scored: dict[int, CandidateScores] = dict(enumerate(workers.run(tasks, report)))

    def choice(self) -> Choice:
        winner = int(self._pooled.winners()[0])
        return Choice(winner, self._pooled.calibration(winner, repeats=len(self.plan.splits)))

    def validation(self) -> Validation:
        if not self.grid.paths:
            return Validation(stability=self._stability([0] * len(self.plan.folds)))
        chosen, choice = self._chosen(), self.choice()
        repeats = self._predictions(chosen)
        summary = Validated(
            **dict(self._performance(repeats)),
            repeat_scores=self.outcome.lead.compute(repeats).tolist(),
            baselines=baselines(self.data, self.plan),
            candidates=self._candidates(chosen, choice.candidate),
            alternatives=[
                Alternative(name=name, **dict(self._performance(self._predictions(self._chosen(among)))))
                for name, among in self.grid.alternatives()
            ],
        )
        return Validation(choice, self._stability(chosen), self._table(repeats), summary)

    @cached_property
    def _pooled(self) -> Contest:
        """For the model of all samples, the outer folds are what the inner folds are for theirs."""
        return self._contest([fold.outer for fold in self.plan.folds])

    @cached_property
    def _inner(self) -> list[Contest | None]:
        return [self._contest(fold.inner) if fold.inner else None for fold in self.plan.folds]

    def _contest(self, holdouts: list[_core.Holdout]) -> Contest:
        return Contest.of(holdouts, self.plan, self.grid, self.labels, self.scored)

    def _chosen(self, among: Indices | slice = slice(None)) -> list[int]:
        """The candidate that each outer fold's inner folds choose."""
        return [int(inner.winners(among)[0]) if inner else untuned(self.grid) for inner in self._inner]

    def _predictions(self, chosen: list[int]) -> Predictions:
        """With a vector for each repeat. A fold's scores are calibrated on its inner folds."""
        scores = []
        for fold, inner, candidate in zip(self.plan.folds, self._inner, chosen, strict=True):
            raw = self.scored[fold.outer.training_set].values[candidate, 0, self.plan.positions(fold.outer)]
            scores.append(self.outcome.calibrated(raw, inner.calibration(candidate) if inner else {}))
        return self.plan.by_repeat(self.labels, scores)

    def _performance(self, repeats: Predictions) -> Performance:
        return self.outcome.performance(repeats, self.labels.units)

    def _candidates(self, chosen: list[int], final: int) -> list[Candidate]:
        """Each combination's own score. The best of these is optimistic; the nested score is not."""
        lead, tuned = self.outcome.lead, self._pooled.tuned
        scores = lead.compute(self._pooled.predictions_of(tuned))[:, 0].tolist()
        uses = Counter(map(self.grid.combination, chosen))
        return [
            Candidate(
                settings=list(map(str, self.grid.varied(candidate))),
                stages=[method.stage for method in self.grid.varied(candidate)],
                features=self._pooled.feature_counts[candidate, 0],
                share_of_folds=uses[combination] / len(chosen),
                final=candidate == final,
                **{lead.name: scores[combination]},
            )
            for combination, candidate in enumerate(tuned[:, 0].tolist())
        ]

    def _stability(self, chosen: list[int]) -> dict[str, float]:
        uses: Counter[str] = Counter()
        for fold, candidate in zip(self.plan.folds, chosen, strict=True):
            uses.update(self.scored[fold.outer.training_set].signatures[candidate].tolist())
        return {feature: count / len(chosen) for feature, count in uses.items()}

    def _table(self, repeats: Predictions) -> Table:
        count = len(repeats.truth)
        return {
            "sample": np.tile(self.data.samples, count),
            "repeat": np.arange(1, count + 1).repeat(len(self.data.samples)),
            "fold": repeats.folds.ravel() + 1,
            **self.outcome.truth_columns(np.concatenate(repeats.truth)),
            **self.outcome.predicted_columns(np.concatenate(repeats.scores)),
        }
