"""Repeated nested cross-validation of the observed labels."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from widefold import _core
from widefold.data.data import Data
from widefold.engine.baselines import baselines
from widefold.engine.choosing import HeldOut
from widefold.engine.grid import Grid
from widefold.engine.plan import Plan
from widefold.engine.task import Outcome, Task
from widefold.engine.workers import Report, Workers
from widefold.numerics.arrays import Indices, Matrix, Names, Table, as_names
from widefold.outcomes.calibration import fit_sharpness, probabilities
from widefold.outcomes.measure import balanced_accuracy, measure


@dataclass(frozen=True)
class Validation:
    stability: dict[str, float]
    """For each feature that any outer fold's model used, the share of folds that did."""
    candidate: int = 0
    """The one to refit on all samples."""
    sharpness: float = 1.0
    predictions: Table | None = None
    summary: dict[str, Any] | None = None


def cross_validate(plan: Plan, workers: Workers, report: Report) -> Validation:
    data, grid = workers.data, workers.grid
    outer = {fold.outer.task for fold in plan.folds}
    everything = np.ones((grid.size, 1), bool)
    tasks = [
        Task(t.train, t.held_out, data.response, everything, at in outer) for at, t in enumerate(plan.tasks)
    ]
    outcomes = dict(enumerate(workers.run(tasks, report)))
    if not grid.classifiers:
        return Validation(_stability([outcomes[fold.outer.task].signatures[0] for fold in plan.folds]))
    return _Folds(data, grid, plan, outcomes).validation()


class _Folds:
    """Reads each outer fold's predictions from the candidate that its inner folds choose."""

    def __init__(self, data: Data, grid: Grid, plan: Plan, outcomes: dict[int, Outcome]) -> None:
        self.data, self.grid, self.plan, self.outcomes = data, grid, plan, outcomes
        self.inner = [self.read(fold.inner) if fold.inner else None for fold in plan.folds]
        self.outer = [self.read([fold.outer]) for fold in plan.folds]

    def read(self, readings: list[_core.Reading]) -> HeldOut:
        return HeldOut.read(readings, self.plan, self.outcomes)

    def validation(self) -> Validation:
        chosen = self.choices()
        predicted, chances = self.predicted(chosen), self.probabilities(chosen)
        # For the model of all samples, the outer folds are what the inner folds are for theirs.
        pooled = self.read([fold.outer for fold in self.plan.folds])
        final = int(pooled.best(self.data.response)[0])
        summary = {
            **measure(self.data, predicted, chances),
            "repeat_scores": self.repeat_scores(predicted).tolist(),
            "baselines": baselines(self.data, self.plan),
            "candidates": self.candidates(pooled, chosen, final),
            "alternatives": self.alternatives(),
        }
        signatures = [
            self.outcomes[fold.outer.task].signatures[candidate]
            for fold, candidate in zip(self.plan.folds, chosen, strict=True)
        ]
        sharpness = self.sharpness(pooled, final, repeats=len(self.plan.splits))
        return Validation(_stability(signatures), final, sharpness, self.table(predicted, chances), summary)

    def choices(self, among: Indices | None = None) -> list[int]:
        return [int(inner.best(self.data.response, among)[0]) if inner else 0 for inner in self.inner]

    def by_repeat(self, values: list[Any]) -> Any:
        """Each fold's values for its samples, laid out as repeats by samples."""
        laid_out = np.empty((len(self.plan.splits), len(self.data.x), *values[0].shape[1:]), values[0].dtype)
        for fold, fold_values in zip(self.plan.folds, values, strict=True):
            laid_out[fold.repeat, fold.outer.samples] = fold_values
        return laid_out

    def predicted(self, chosen: list[int]) -> Indices:
        return self.by_repeat(
            [outer.scores[c, 0].argmax(axis=1) for outer, c in zip(self.outer, chosen, strict=True)]
        )

    def probabilities(self, chosen: list[int]) -> Matrix:
        folds = zip(self.inner, self.outer, chosen, strict=True)
        return self.by_repeat(
            [probabilities(outer.scores[c, 0], self.sharpness(inner, c)) for inner, outer, c in folds]
        )

    def sharpness(self, held_out: HeldOut | None, candidate: int, repeats: int = 1) -> float:
        if held_out is None or not self.grid.classifiers[candidate % len(self.grid.classifiers)].calibrate:
            return 1.0
        return fit_sharpness(held_out.scores[candidate, 0], self.data.y[held_out.samples], repeats)

    def repeat_scores(self, predicted: Indices) -> Matrix:
        return balanced_accuracy(self.data.response, predicted[:, None])[:, 0]

    def candidates(self, pooled: HeldOut, chosen: list[int], final: int) -> list[dict[str, Any]]:
        """Each fixed setting's own score. The best of these is optimistic; the nested score is not."""
        merits = pooled.merits(self.data.response)[:, 0]
        return [
            {
                "settings": self.grid.varied(candidate),
                "balanced_accuracy": float(merits[candidate]),
                "features": float(pooled.widths[candidate, 0]),
                "share_of_folds": chosen.count(candidate) / len(chosen),
                "final": candidate == final,
            }
            for candidate in range(self.grid.size)
        ]

    def alternatives(self) -> list[dict[str, Any]]:
        """The nested result that each entry of an `either` would have had alone."""
        found = []
        for name, among in self.grid.alternatives():
            chosen = self.choices(among)
            found.append(
                {"name": name, **measure(self.data, self.predicted(chosen), self.probabilities(chosen))}
            )
        return found

    def table(self, predicted: Indices, chances: Matrix) -> Table:
        repeats, classes = len(self.plan.splits), as_names(self.data.classes)
        return {
            "sample": np.tile(self.data.samples, repeats),
            "repeat": np.arange(1, repeats + 1).repeat(len(self.data.x)),
            "fold": np.concatenate([split.outer for split in self.plan.splits]) + 1,
            "truth": np.tile(classes[self.data.y], repeats),
            "predicted": classes[predicted.ravel()],
            **{f"p_{name}": chances[..., k].ravel() for k, name in enumerate(classes)},
        }


def _stability(signatures: list[Names]) -> dict[str, float]:
    uses: Counter[str] = Counter()
    for signature in signatures:
        uses.update(signature.tolist())
    return {feature: count / len(signatures) for feature, count in uses.items()}
