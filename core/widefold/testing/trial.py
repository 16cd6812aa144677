"""Puts a method of any stage to work as the engine would, and gives what it produced as named arrays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widefold.data.data import Data
from widefold.engine.final import FittedPipeline, FittedStep, fit_pipeline
from widefold.numerics.arrays import State, Vector
from widefold.stages.analysis import Analysis, Clustering, Findings, SignificanceTest
from widefold.stages.caller import Caller
from widefold.stages.method import Method
from widefold.stages.prediction import Classifier
from widefold.stages.selection import Ranking, Screen, SizeRule
from widefold.stages.transforms import Decomposition, Transform

Outputs = dict[str, NDArray[Any]]
HELD_OUT_SHARE = 0.25


class _Covariance(Screen):
    """Gives a size rule something to cut."""

    name = "screen.covariance"

    def score(self, data: Data) -> Vector:
        return ((data.y - data.y.mean()) @ data.x) ** 2


class _Ten(SizeRule):
    """Cuts a screen's ranking."""

    name = "size.ten"

    def sizes(self, ranking: Ranking) -> int:
        return 10


@dataclass(frozen=True)
class Trial:
    method: Method
    train: Data
    new: Data

    @classmethod
    def of(cls, method: Method, data: Data) -> Self:
        """Analyses see every sample. Other methods learn from most, and are applied to the rest."""
        if isinstance(method, Analysis):
            return cls(method, data, data)
        order = np.random.default_rng(0).permutation(len(data.x))
        new, train = np.split(order, [int(len(order) * HELD_OUT_SHARE)])
        return cls(method, data.rows(np.sort(train)), data.rows(new).showing(batch=True))

    def reseeded(self, seed: int) -> Self:
        labels = self.train.labels and replace(self.train.labels, _seed=seed)
        return replace(self, train=replace(self.train, seed=seed, labels=labels))

    def fitted(self) -> FittedPipeline:
        """The shortest pipeline that holds the method."""
        before = [_Covariance()] if isinstance(self.method, SizeRule) else []
        after = [_Ten()] if isinstance(self.method, Screen) else []
        Caller().check([self.method], self.train)
        return fit_pipeline([*before, self.method, *after], self.train, Caller())

    def state(self) -> State:
        assert isinstance(self.method, Transform | Classifier)
        return Caller().fit(self.method, self.train)

    def findings(self) -> Findings:
        method, caller = self.method, Caller()
        assert isinstance(method, SignificanceTest | Clustering)
        caller.check([method], self.train)
        with caller.into(method):
            if isinstance(method, Clustering):
                return method.cluster(self.train, None)
            return method.test(self.train)

    def outputs(self) -> Outputs:
        if isinstance(self.method, Analysis):
            findings = self.findings()
            numbers = {name: value for name, value in findings.summary.items() if isinstance(value, float)}
            return {name: np.asarray(value) for name, value in (numbers | (findings.table or {})).items()}
        fitted = self.fitted()
        if isinstance(self.method, SizeRule):
            return {"size": np.array(len(fitted.steps[-1].state["columns"]))}
        if fitted.scores is not None:
            return {"scores": fitted.scores}
        return self.applied(fitted.steps[0], self.new)

    def applied(self, step: FittedStep, data: Data) -> Outputs:
        """A row for each sample."""
        method, caller = step.method, Caller()
        if isinstance(method, Classifier):
            return {"class scores": caller.class_scores(method, step.state, data, len(self.train.classes))}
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
