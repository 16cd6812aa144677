"""The fit on all samples: the walk with the chosen candidates and one label vector."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.members import FeatureOrder, Member, fit_members, signature_of
from widefold.engine.nested import Choice
from widefold.engine.variance import Shares, variance_shares
from widefold.engine.walk import Walk, with_offsets
from widefold.errors import listed
from widefold.model.covariates import FittedCovariates
from widefold.model.model import Model
from widefold.model.pipeline import Pipeline
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Names, Table, Vector
from widefold.outcomes.measure import Predictions
from widefold.results.previews import Previews, head_of, spread_of
from widefold.stages.caller import Caller
from widefold.stages.fold import Fold
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform
from widefold.workflow.steps import Step


class FinalFit:
    @classmethod
    def of(cls, methods: Sequence[Method], data: Data, caller: Caller) -> "FinalFit":
        """Of one method for each step."""
        grid = Grid.of([Step(alternatives=((method,),)) for method in methods])
        return cls(grid, Choice.untuned(grid, data.labels), data, caller)

    def __init__(self, grid: Grid, choice: Choice, data: Data, caller: Caller) -> None:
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

        self._calibration = choice.calibration
        self._origin: Vector | None = None
        self._covariates: FittedCovariates | None = None

        labels, of_covariates = (
            with_offsets(data.labels) if data.labels and grid.reads_labels else (None, None)
        )
        walk = Walk(grid, caller, choice.blend.shares > 0, watch=self._keep_transform)
        (prepared,) = walk.prepared(Fold.holding_none_out(data.with_labels(labels) if labels else data))
        if labels is None:
            return
        members = fit_members(walk, prepared, choice.blend)
        self._keep_members(members, prepared.fold.train)
        if grid.paths:
            self.described[-1] |= labels.outcome.decision_rule(choice.calibration)
            empty = labels.outcome.empty_scores(prepared.fold.train.response.values)[0]
            self._origin = empty * (of_covariates is None) - empty * choice.blend.weights.sum()
        if data.covariates and prepared.clearing:
            baseline = {}
            if labels.offsets is not None:
                alone = Predictions(labels.values, labels.offsets, np.zeros(len(data.samples), np.int64))
                baseline = labels.outcome.calibration(alone, 1, rescale=False, holds_prior=False)
            self._covariates = FittedCovariates(
                data.covariates.codings, prepared.clearing, of_covariates, baseline
            )

    def model(self, batch_column: str | None) -> Model:
        pipeline = Pipeline(
            steps=tuple(self.steps),
            features=self._data.features,
            outcome=self._data.labels.outcome if self._data.labels else None,
            calibration=self._calibration,
            origin=self._origin,
            covariates=self._covariates,
        )
        return Model.of(pipeline, self._data, batch_column)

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

    def _keep_members(self, members: list[Member], train: Data) -> None:
        for member in members:
            self.notes += member.notes
            for step in member.steps:
                self._keep(step, was_fitted=bool(step.state))
            if len(members) > 1:
                self.described[-1]["share"] = member.share
        used = signature_of(members, train)
        self.signature, self.ranked = train.features[used], members[0].ranked
        if not used.size and isinstance(self.steps[-1].method, Predictor):
            alike = (
                "the model is that of the covariates"
                if train.covariates
                else "every sample gets the same prediction"
            )
            self.notes.append(f"No feature is selected, so {alike}.")
        self.previews.signature = head_of(self.signature, self._everyone)


def _dropped_batch_notes(train: Data, everyone: Data) -> list[str]:
    assert train.batch and everyone.batch
    lost = [name for name in everyone.batch.levels if name not in train.batch.levels]
    note = (
        f"Every sample of the batch {listed(lost)} is dropped as an outlier, so it is not adjusted. "
        "Put the batch step before the pca step."
    )
    return [note] if lost else []
