"""Chooses among candidates, or weighs them, by how well they predicted held-out samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from widefold import _core
from widefold.engine.evidence import Evidence
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan
from widefold.engine.scores import CandidateScores
from widefold.numerics.arrays import Indices, Matrix, State, Vector
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Measure, Predictions
from widefold.outcomes.outcome import Outcome

DIGITS_THAT_COUNT = 10


@dataclass(frozen=True)
class Blend:
    """A model for each label vector: the base, plus each candidate's addition times its weight."""

    shares: Matrix
    """Candidates by label vectors: how much each counts. They sum to one."""
    weights: Matrix

    @classmethod
    def of_one(cls, grid: Grid, candidates: Indices) -> Self:
        shares = 1.0 * (np.arange(grid.size)[:, None] == candidates)
        return cls(shares, shares)

    @classmethod
    def untuned(cls, grid: Grid, vector_count: int = 1) -> Self:
        """Where there are no folds to choose in: the middle of the one path."""
        return cls.of_one(grid, np.full(vector_count, grid.size // 2))

    @property
    def lead(self) -> int:
        """The candidate that counts most under the first label vector."""
        return int(self.shares[:, 0].argmax())

    def calibration(self, grid: Grid, outcome: Outcome, held_out: Predictions, repeats: int = 1) -> State:
        """For a stack of one. With covariates the scores are on their own scale already."""
        setting = grid.setting(self.lead)
        rescale = (setting.calibrate or grid.weighs) and not grid.has_covariates
        return outcome.calibration(held_out, repeats, rescale, setting.holds_prior and not grid.weighs)


@dataclass(frozen=True)
class Contest:
    """Every candidate's scores for the held-out samples of some folds."""

    grid: Grid
    labels: Labels
    """Of those samples, which come again in each repeat."""
    base: Predictions
    additions: Matrix
    """Candidates by label vectors by samples by scores."""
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
        scores = np.concatenate(
            [
                part.values[:, :, plan.positions(holdout)]
                for part, holdout in zip(parts, holdouts, strict=True)
            ],
            axis=2,
        )
        samples = [holdout.samples for holdout in holdouts]
        folds = np.arange(len(samples)).repeat(list(map(len, samples)))
        labels, counts = (
            labels.rows(np.concatenate(samples)),
            np.mean([p.feature_counts for p in parts], axis=0),
        )
        return cls(grid, labels, Predictions(labels.values, scores[-1], folds), scores[:-1], counts)

    @cached_property
    def tuned(self) -> Indices:
        """Combinations by label vectors: the candidate at the best setting of each one's path."""
        numbers, outcome = np.arange(self.grid.size).reshape(-1, self.grid.shape[-1]), self.labels.outcome
        best = []
        for path in self.grid.paths:
            # Settings by the rest of the combination by label vectors.
            along = numbers[:, path.places].T[..., None].repeat(len(self.labels), axis=2)
            best.append(
                self._best(
                    self._within_limit(along),
                    outcome.tuning_measure(path.predictor.tuned_by() or outcome.lead.name),
                )
            )
        return np.stack(best, axis=1).reshape(self.grid.combination_count, -1)

    def blend(self, among: Indices | slice = slice(None)) -> Blend:
        """Of these combinations."""
        entrants, grid = self._within_limit(self.tuned[among]), self.grid
        if not grid.weighs:
            return Blend.of_one(grid, self._best(entrants, self.labels.outcome.lead))
        if grid.averages:
            shares = self._evidence.shares(entrants, self.feature_counts, np.prod(grid.shape[-3:], dtype=int))
        else:
            shares = Blend.of_one(grid, self._best(entrants, self.labels.outcome.lead)).shares
        weights = shares * self._evidence.factors
        return Blend(shares, weights * self._overall_factors(weights))

    def alone(self, candidates: Indices) -> Predictions:
        """Each candidate by itself. `candidates` ends in the label vectors."""
        additions = _taken(self.additions, candidates)
        if self.grid.weighs:
            additions *= _taken(self._evidence.factors, candidates)[..., None, None]
        return replace(self.base, scores=self.base.scores + additions)

    def calibration(self, blend: Blend, repeats: int = 1) -> State:
        scores = self.base.scores + np.einsum("cv,cvik->vik", blend.weights, self.additions)
        return blend.calibration(self.grid, self.labels.outcome, replace(self.base, scores=scores), repeats)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.labels, self.base.scores, self.additions)

    def _within_limit(self, candidates: Indices) -> Indices:
        """With the shortest along the first axis in the place of those that are too long."""
        if self.grid.max_features is None:
            return candidates
        counts = _taken(self.feature_counts, candidates)
        shortest = np.take_along_axis(candidates, counts.argmin(axis=0)[None], axis=0)
        return np.where(counts <= self.grid.max_features, candidates, shortest)

    def _overall_factors(self, weights: Matrix) -> Vector | float:
        if self.grid.has_covariates or self.labels.outcome.lead.reads_scale:
            return self._evidence.overall_factors(weights, cautious=self.grid.has_covariates)
        return 1.0

    def _best(self, candidates: Indices, measure: Measure) -> Indices:
        """Along the first axis. Ties go to fewer features, and then to the earlier."""
        if len(candidates) == 1:
            return candidates[0]
        merits = (measure.direction * measure.compute(self.alone(candidates))).round(DIGITS_THAT_COUNT)
        counts = np.where(merits == merits.max(axis=0), _taken(self.feature_counts, candidates), np.inf)
        return np.take_along_axis(candidates, counts.argmin(axis=0)[None], axis=0)[0]


def _taken(by_candidate: Matrix, candidates: Indices) -> Matrix:
    return by_candidate[candidates, np.arange(candidates.shape[-1])]
