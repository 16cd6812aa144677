"""Chooses among candidates by how well they predicted held-out samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from widefold import _core
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan
from widefold.engine.scores import CandidateScores
from widefold.numerics.arrays import Indices, Matrix, State
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Measure, Predictions
from widefold.outcomes.outcome import Outcome

DIGITS_THAT_COUNT = 10


@dataclass(frozen=True)
class Contest:
    """Every candidate's scores for the held-out samples of some folds."""

    grid: Grid
    outcome: Outcome
    predictions: Predictions
    """With the candidates on the first axis of the scores."""
    feature_counts: Matrix
    """Candidates by label vectors: the mean over the folds."""

    @classmethod
    def of(
        cls,
        holdouts: Sequence[_core.Holdout],
        plan: Plan,
        grid: Grid,
        labels: Labels,
        scored: Mapping[int, CandidateScores],
    ) -> Self:
        """`scored` has what each of the plan's training sets gave."""
        parts = [scored[holdout.training_set] for holdout in holdouts]
        scores = [
            part.values[:, :, plan.positions(holdout)] for part, holdout in zip(parts, holdouts, strict=True)
        ]
        samples = [holdout.samples for holdout in holdouts]
        folds = np.arange(len(samples)).repeat(list(map(len, samples)))
        predictions = Predictions(
            labels.values[:, np.concatenate(samples)], np.concatenate(scores, axis=2), folds
        )
        return cls(
            grid, labels.outcome, predictions, np.mean([part.feature_counts for part in parts], axis=0)
        )

    @cached_property
    def tuned(self) -> Indices:
        """Combinations by label vectors: the candidate at the best setting of each one's path."""
        numbers = np.arange(self.grid.size).reshape(-1, self.grid.shape[-1])
        best = []
        for path in self.grid.paths:
            # Settings by the rest of the combination by label vectors.
            along = numbers[:, path.places].T[..., None].repeat(len(self.predictions.truth), axis=2)
            measure = self.outcome.measure(path.predictor.tuned_by() or self.outcome.lead.name)
            best.append(self._best(along, measure))
        return np.stack(best, axis=1).reshape(self.grid.combination_count, -1)

    def winners(self, among: Indices | slice = slice(None)) -> Indices:
        """For each label vector, the best candidate of these combinations."""
        return self._best(self.tuned[among], self.outcome.lead)

    def predictions_of(self, candidates: Indices) -> Predictions:
        """`candidates` ends in the label vectors."""
        return replace(self.predictions, scores=self._taken(self.predictions.scores, candidates))

    def calibration(self, candidate: int, repeats: int = 1) -> State:
        """For a stack of one."""
        if not self.grid.setting(candidate).calibrate:
            return {}
        return self.outcome.calibration(self.predictions_of(np.array([candidate])), repeats)

    def _best(self, candidates: Indices, measure: Measure) -> Indices:
        """Along the first axis. Ties go to fewer features, and then to the earlier."""
        if len(candidates) == 1:
            return candidates[0]
        merits = (measure.direction * measure.compute(self.predictions_of(candidates))).round(
            DIGITS_THAT_COUNT
        )
        counts = np.where(merits == merits.max(axis=0), self._taken(self.feature_counts, candidates), np.inf)
        return np.take_along_axis(candidates, counts.argmin(axis=0)[None], axis=0)[0]

    @staticmethod
    def _taken(by_candidate: Matrix, candidates: Indices) -> Matrix:
        return by_candidate[candidates, np.arange(candidates.shape[-1])]


def untuned(grid: Grid) -> int:
    """The candidate to take where there are no folds to choose in: the middle of the one path."""
    return grid.size // 2
