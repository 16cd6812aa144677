"""Puts a method of any stage to work as the engine would, and gives what it produced as named arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widefold.data.data import Data
from widefold.engine.final import FinalFit
from widefold.model.step import FittedStep
from widefold.numerics.arrays import State, Vector
from widefold.stages.analysis import Analysis, Findings
from widefold.stages.caller import Caller
from widefold.stages.method import Method
from widefold.stages.prediction import Predictor
from widefold.stages.selection import Ranking, Screen, SizeRule
from widefold.stages.transforms import Decomposition, Transform

Outputs = dict[str, NDArray[Any]]
HELD_OUT_SHARE = 0.25


class _Covariance(Screen):
    """Gives a size rule something to cut."""

    name = "screen.covariance"

    def score(self, data: Data) -> Vector:
        return np.square(data.response.contrasts()[0] @ data.x).sum(axis=0)


class _Ten(SizeRule):
    """Cuts a screen's ranking."""

    name = "size.ten"

    def sizes(self, ranking: Ranking) -> int:
        return 10


@dataclass(frozen=True)
class Trial:
    given: Method
    train: Data
    new: Data

    @cached_property
    def method(self) -> Method:
        """A predictor is tried at the middle of its path."""
        path = self.given.path() if isinstance(self.given, Predictor) else [self.given]
        return path[len(path) // 2]

    @classmethod
    def of(cls, method: Method, data: Data) -> Self:
        """Analyses see every sample. Other methods learn from most, and are applied to the rest."""
        if isinstance(method, Analysis):
            return cls(method, data, data)
        order = np.random.default_rng(0).permutation(len(data.x))
        new, train = np.split(order, [int(len(order) * HELD_OUT_SHARE)])
        return cls(method, data.rows(np.sort(train)), data.rows(new).showing(batch=True))

    def reseeded(self, seed: int) -> Self:
        labels = self.train.labels
        labels = labels and replace(labels, units=replace(labels.units, seed=seed))
        return replace(self, train=replace(self.train, seed=seed, labels=labels))

    def fitted(self) -> FinalFit:
        """The shortest pipeline that holds the method."""
        before = [_Covariance()] if isinstance(self.method, SizeRule) else []
        after = [_Ten()] if isinstance(self.method, Screen) else []
        Caller().check([self.method], self.train)
        return FinalFit.of([*before, self.method, *after], self.train, Caller())

    def state(self) -> State:
        assert isinstance(self.method, Transform | Predictor)
        return Caller().fit(self.method, self.train)

    def findings(self) -> Findings:
        assert isinstance(self.method, Analysis)
        Caller().check([self.method], self.train)
        return Caller().findings(self.method, self.train, None)

    def outputs(self) -> Outputs:
        if isinstance(self.method, Analysis):
            findings = self.findings()
            numbers = {name: value for name, value in findings.summary.items() if isinstance(value, float)}
            return {name: np.asarray(value) for name, value in (numbers | (findings.table or {})).items()}
        fitted = self.fitted()
        if isinstance(self.method, SizeRule) and fitted.signature is not None:
            return {"size": np.array(len(fitted.signature))}
        if fitted.ranked and (scores := fitted.ranked.scores_by_column()) is not None:
            return {"scores": scores}
        return self.applied(fitted.steps[0], self.new)

    def applied(self, step: FittedStep, data: Data) -> Outputs:
        """A row for each sample."""
        method, caller = step.method, Caller()
        if isinstance(method, Predictor):
            return {"scores": step.scores(data, self.train.response.outcome, caller)}
        if isinstance(method, Decomposition):
            projection = caller.project(method, step.state, data, trained_on=False)
            # The sign of a component is arbitrary.
            return vars(projection) | {"scores": np.abs(projection.scores)}
        assert isinstance(method, Transform)
        return {"matrix": caller.transform(method, step.state, data).x}


def differing(first: Outputs, second: Outputs, tolerance: float) -> set[str]:
    """The outputs that differ by more than this share of their spread."""
    shared = first.keys() & second.keys()
    unlike = {name for name in shared if not _alike(first[name], second[name], tolerance)}
    return unlike | (first.keys() ^ second.keys())


def _alike(first: NDArray[Any], second: NDArray[Any], tolerance: float) -> bool:
    if first.shape != second.shape or first.dtype.kind != "f":
        return np.array_equal(first, second)
    finite = first[np.isfinite(first)]
    spread = finite.std() if finite.size else 0.0
    return np.allclose(first, second, rtol=tolerance, atol=tolerance * spread, equal_nan=True)
