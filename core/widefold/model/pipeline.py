"""Fitted steps, which take samples that have the features of training, in their order."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from widefold.data.data import Data
from widefold.model.covariates import FittedCovariates
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Matrix, Names, State, Table, Vector
from widefold.outcomes.outcome import Outcome
from widefold.stages.caller import Caller
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline:
    steps: tuple[FittedStep, ...]
    """The transforms, and then each member's steps, which end in its predictor."""
    features: Names
    """The ids of the training matrix."""
    outcome: Outcome | None = None
    calibration: State = field(default_factory=dict)
    origin: Vector | None = None
    """Added to the members' weighted scores."""
    covariates: FittedCovariates | None = None

    @property
    def predicts(self) -> bool:
        return isinstance(self.steps[-1].method, Predictor)

    @property
    def transforms(self) -> tuple[FittedStep, ...]:
        return tuple(step for step in self.steps if isinstance(step.method, Transform))

    @property
    def imputes(self) -> bool:
        return any(step.method.fills_gaps for step in self.transforms)

    @cached_property
    def names(self) -> list[Names]:
        """The features that each transform is given, and last those that the members are."""
        names = [self.features]
        for step in self.transforms:
            names.append(step.features(names[-1]))
        return names

    @property
    def comparable_after(self) -> int:
        """How many steps make samples comparable. Those that follow may clip or mix the values."""
        count = 0
        for number, step in enumerate(self.transforms, start=1):
            if isinstance(step.transform, Decomposition):
                break
            if step.transform and (step.method.fills_gaps or not step.method.skipped_by_tests):
                count = number
        return count

    def members(self) -> Iterator[tuple[FittedStep, Indices]]:
        """Each predictor that uses any feature, with the columns that it reads of `names[-1]`."""
        given = everything = np.arange(len(self.names[-1]))
        for step in self.steps[len(self.transforms) :]:
            given = given if step.columns is None else given[step.columns]
            if isinstance(step.method, Predictor):
                if step.constant is None:
                    chosen = step.method.chosen(step.state)
                    yield step, given if chosen is None else given[chosen]
                given = everything

    @cached_property
    def used(self) -> Indices:
        """The columns of `names[-1]` that the result depends on, in order."""
        if self.predicts:
            return np.unique(np.concatenate([np.arange(0), *(columns for _, columns in self.members())]))
        kept = self.steps[-1].columns
        return np.arange(len(self.names[-1])) if kept is None else np.sort(kept)

    def apply(self, data: Data) -> Table:
        """With no check of the samples."""
        last, caller = self.steps[-1], Caller()
        if self.predicts and self.outcome:
            columns = self.outcome.predicted_columns(self.forecast(data))
        elif isinstance(last.method, Decomposition):
            projection = caller.project(last.method, last.state, self.transformed(data, -1), trained_on=False)
            columns = projection.table(data.samples)
        else:
            data = self.transformed(data)
            columns = dict(zip(data.features, data.x.T, strict=True))
        return {"sample": data.samples, **columns}

    def forecast(self, data: Data) -> Matrix:
        """What a model that predicts gives each sample, as its outcome lays that out."""
        assert self.outcome
        scores = self.scores(self.transformed(data, len(self.transforms)))
        return self.outcome.forecast(scores, self.calibration)

    def scores(self, data: Data) -> Matrix:
        """Before calibration, of samples that have been through the transforms."""
        assert self.outcome
        scores = np.zeros((len(data.samples), self.outcome.width))
        scores += 0 if self.origin is None else self.origin
        if self.covariates and self.covariates.regression and data.covariates:
            scores += self.covariates.regression.scores(data.covariates.values[None])[0]
            data = self.covariates.clearing.cleared(data)
        member = data
        for step in self.steps[len(self.transforms) :]:
            if isinstance(step.method, Predictor):
                scores += step.weight * step.scores(member, self.outcome, Caller())
                member = data
            else:
                member = step.passed_on(member, Caller())
        return scores

    def prepared(self, comparable: Data) -> Data:
        """Through the transforms that follow `comparable_after`."""
        return self.transformed(comparable, len(self.transforms), self.comparable_after)

    def transformed(self, data: Data, stop: int | None = None, start: int = 0) -> Data:
        """Through the steps before `stop`, by default all."""
        for step in self.steps[start:stop]:
            data = step.passed_on(data, Caller())
        return data

    def treating_unseen(self, unseen: str) -> Self:
        steps = [
            replace(step, method=step.method.model_copy(update={"unseen": unseen}))
            if isinstance(step.method, BatchAdjuster)
            else step
            for step in self.steps
        ]
        return replace(self, steps=tuple(steps))
