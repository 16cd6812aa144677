"""The fit on all samples: the walk with one candidate and one label vector, keeping what it passes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.variance import Shares, variance_shares
from widefold.engine.walk import Prepared, Selection, Walk, holding_none_out
from widefold.errors import listed
from widefold.model.model import Model
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Names, State, Table, Vector
from widefold.results.previews import Previews, head_of, spread_of
from widefold.stages.caller import Caller
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.selection import Ranking, Screen, SizeRule
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform
from widefold.workflow.steps import Step


@dataclass(frozen=True)
class FeatureOrder:
    """All the features that reached the screen, or a predictor that selects its own, best first."""

    features: Names
    columns: Indices
    """Where each stood."""
    scores: Vector | None = None

    def scores_by_column(self) -> Vector | None:
        return None if self.scores is None else self.scores[self.columns.argsort()]


class FinalFit:
    def __init__(self, methods: Sequence[Method], data: Data, caller: Caller) -> None:
        self._data, self._caller = data, caller
        self._everyone = data
        """As the steps so far leave them, including any samples that were dropped from training."""
        self.steps: list[FittedStep] = []
        self.described: list[dict[str, Any]] = []
        """Each step's settings, and its facts about the fit."""
        self.notes: list[str] = []
        self.ranked: FeatureOrder | None = None
        self.signature: Names | None = None
        """The features that the model uses, most important first."""
        self.previews = Previews(spread_of(data))
        self.pca: Table | None = None
        self.adjusted: Data | None = None
        """What the batch step gave for every sample, if it is to be saved."""
        self.variance: dict[str, Shares] | None = None

        grid = Grid.of([Step(alternatives=((method,),)) for method in methods])
        walk = Walk(grid, caller, watch=self._keep_transform)
        (prepared,) = walk.prepared(holding_none_out(data))
        if grid.reads_labels:
            (selection,) = walk.selections(prepared)
            self._keep_selection(grid, prepared, selection)

    def model(self, calibration: State, batch_column: str | None) -> Model:
        return Model.of(self.steps, self.signature, self._data, calibration, batch_column)

    def _keep(self, step: FittedStep, was_fitted: bool = False) -> None:
        method = step.method
        self.steps.append(step)
        self.described.append(method.settings())
        if was_fitted:
            with self._caller.into(method):
                self.described[-1]["fit"] = method.describe(step.state)
                self.notes += [f"{method.name}: {note}" for note in method.notes(step.state)]

    def _keep_transform(self, step: FittedStep, given: Data, train: Data) -> None:
        method, before = step.method, self._everyone
        assert isinstance(method, Transform)
        if len(train.samples) == len(before.samples):
            self._everyone = train
        else:
            # Dropped samples pass as a fold's held-out ones do.
            self._everyone = replace(step, method=method.in_fold() or method).passed_on(before, self._caller)
        if isinstance(method, Decomposition):
            self.pca = self._caller.project(method, step.state, given, trained_on=True).table(given.samples)
        else:
            self.previews.prepared = spread_of(self._everyone)
        if isinstance(method, BatchAdjuster):
            self.previews.around_batch_step = spread_of(before), self.previews.prepared
            self.variance = {"before": variance_shares(before), "after": variance_shares(self._everyone)}
            self.adjusted = self._everyone if method.save else None
            self.notes += _dropped_batch_notes(train, self._everyone)
        self._keep(replace(step, state=method.as_final(step.state)), was_fitted=True)

    def _keep_selection(self, grid: Grid, prepared: Prepared, selection: Selection) -> None:
        train, signatures = prepared.fold.train, selection.signatures
        kept = np.flatnonzero(train.varying) if signatures.whole else signatures.columns(0, 0)
        self.signature = train.features[kept]
        if selection.ranking:
            self._keep_ranking(grid.screens[0], grid.rules[0], selection.ranking, train.features, kept)
            train = train.columns(kept)
        if grid.paths:
            # With no size step, it is the predictor's own that leaves out the constant features.
            self._keep_predictor(
                grid.paths[0].predictor, train, None if len(kept) == len(train.features) else kept
            )
        self.previews.signature = head_of(self.signature, self._everyone)

    def _keep_ranking(
        self, screen: Screen, rule: SizeRule, ranking: Ranking, features: Names, kept: Indices
    ) -> None:
        usable = self._caller.top(screen, ranking, ranking.usable_count)[0]
        order = np.concatenate([usable, np.flatnonzero(~ranking.usable)])
        self.ranked = FeatureOrder(
            features[order], order, np.where(ranking.usable, ranking.scores[0], 0.0)[order]
        )
        self.signature = self.ranked.features[: len(kept)]
        self.notes += [f"{rule.name}: {note}" for note in rule.size_notes(ranking, len(kept))]
        self._keep(FittedStep(screen))
        self._keep(FittedStep(rule, columns=kept))

    def _keep_predictor(self, predictor: Predictor, given: Data, columns: Indices | None) -> None:
        step = FittedStep(predictor, columns=columns)
        train, labels = step.passed_on(given, self._caller), given.response
        if train.features.size:
            step = replace(step, state=self._caller.fit(predictor, train))
            if (chosen := self._caller.chosen(predictor, step.state)) is not None:
                self.signature = train.features[chosen]
                self.ranked = self.ranked or _led_by(
                    chosen if columns is None else columns[chosen], given.features
                )
        if self.signature is None or not self.signature.size:
            step = replace(step, constant=labels.outcome.empty_scores(labels.values)[0])
            self.notes.append("No feature is selected, so every sample gets the same prediction.")
        self._keep(step, was_fitted=bool(train.features.size))


def _led_by(chosen: Indices, features: Names) -> FeatureOrder:
    order = np.concatenate([chosen, np.setdiff1d(np.arange(len(features)), chosen)])
    return FeatureOrder(features[order], order)


def _dropped_batch_notes(train: Data, everyone: Data) -> list[str]:
    assert train.batch and everyone.batch
    lost = [name for name in everyone.batch.levels if name not in train.batch.levels]
    note = (
        f"Every sample of the batch {listed(lost)} is dropped as an outlier, so it is not adjusted. "
        "Put the batch step before the pca step."
    )
    return [note] if lost else []
