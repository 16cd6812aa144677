"""A model whose members are all linear, as one formula."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widefold.data.data import Data
from widefold.model.narrowing import narrowed, places
from widefold.model.pipeline import Pipeline
from widefold.numerics.arrays import Matrix, Names, Table, Vector, as_names
from widefold.numerics.blocks import MEMORY_CELLS, runs_within
from widefold.stages.prediction import Predictor
from widefold.stages.transforms import FeatureMap

INTERCEPT = "(intercept)"
TERMS_EXPLAINED = 5


@dataclass(frozen=True)
class Rule:
    """The scores before calibration, from what the transforms give."""

    features: Names
    covariates: list[str]
    covariate_means: Vector
    weights: Matrix
    """The features and then the covariates, by scores."""
    intercepts: Vector

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self | None:
        if not (pipeline.predicts and pipeline.outcome):
            return None
        used, width = pipeline.used, pipeline.outcome.width
        weights = np.zeros((len(used), width))
        constants = [step.weight * step.constant for step in pipeline.steps if step.constant is not None]
        intercepts = sum(constants, np.zeros(width)) + (0 if pipeline.origin is None else pipeline.origin)
        for step, columns in pipeline.members():
            assert isinstance(step.method, Predictor)
            if (linear := step.method.linear(step.state)) is None:
                return None
            weights[used.searchsorted(columns)] += step.weight * linear[0].T
            intercepts = intercepts + step.weight * linear[1]
        if not ((fitted := pipeline.covariates) and (regression := fitted.regression)):
            return cls(pipeline.names[-1][used], [], np.zeros(0), weights, intercepts)
        weights *= fitted.clearing.kept[used, None]
        slopes = regression.slopes[0] - fitted.clearing.slopes[:, used] @ weights
        return cls(
            pipeline.names[-1][used],
            [name for coding in fitted.codings for name in coding.column_names],
            regression.means[0],
            np.vstack([weights, slopes]),
            intercepts + regression.intercepts[0] - regression.means[0] @ slopes,
        )

    @property
    def terms(self) -> Names:
        return as_names([*self.features, *self.covariates])

    def values(self, prepared: Data) -> Matrix:
        """Samples by terms."""
        x = prepared.x[:, places(self.features, prepared.features)]
        return np.hstack([x, prepared.covariates.filled(self.covariate_means)]) if prepared.covariates else x

    def scores(self, prepared: Data) -> Matrix:
        return self.values(prepared) @ self.weights + self.intercepts

    def folded(self, pipeline: Pipeline, start: int = 0) -> tuple[FeatureMap, list[str]]:
        """The last of the transforms from `start` on as one map, and the names of those that come first."""
        small, folded = narrowed(pipeline)[0], FeatureMap().of(np.arange(len(self.features)))
        pairs = list(zip(small.transforms, small.names[1:], strict=True))[start:]
        steps = [(step.transform, step.state, names) for step, names in pairs if step.transform]
        while steps:
            method, state, names = steps[-1]
            if not (
                (own := method.as_map(state))
                and (both := _composed(own.of(places(self.features, names)), folded))
            ):
                break
            folded, steps = both, steps[:-1]
        return folded, [method.name for method, *_ in steps]

    def explanation(self, pipeline: Pipeline, prepared: Data, typical: Data) -> Table:
        """The terms that move each sample furthest from a `typical` one."""
        assert pipeline.outcome
        _, mixing, _ = pipeline.outcome.linear_scale(pipeline.calibration)
        # With several classes, it is the predicted one that is explained.
        weights = (self.weights @ mixing).T[(self.scores(prepared) @ mixing).argmax(axis=1)]
        parts = weights * (self.values(prepared) - np.append(self.values(typical), self.covariate_means))
        table: Table = {}
        for rank, terms in enumerate(np.argsort(-np.abs(parts), kind="stable").T[:TERMS_EXPLAINED], start=1):
            table[f"feature_{rank}"] = self.terms[terms]
            table[f"contribution_{rank}"] = parts[np.arange(len(parts)), terms]
        return table


def scores_of(pipeline: Pipeline, prepared: Data) -> Matrix:
    """Of a narrowed pipeline. A predictor that selects its features is still given a full-width matrix."""
    assert pipeline.outcome
    width = max(len(step.columns) for step in pipeline.steps if step.columns is not None)
    rows = np.arange(len(prepared.samples))
    if len(rows) * width > MEMORY_CELLS and (rule := Rule.of(pipeline)):
        return rule.scores(prepared)
    blocks = [prepared.rows(rows[run]) for run in runs_within(MEMORY_CELLS, len(rows), width)]
    return np.vstack([np.zeros((0, pipeline.outcome.width)), *map(pipeline.scores, blocks)])


def coefficients(pipeline: Pipeline) -> Table | None:
    """What coefficients.csv holds, if the model is linear."""
    if not ((rule := Rule.of(pipeline)) and pipeline.outcome):
        return None
    classes, mixing, offsets = pipeline.outcome.linear_scale(pipeline.calibration)
    folded, first = rule.folded(pipeline)
    count, weights = len(rule.features), rule.weights @ mixing
    intercepts = rule.intercepts @ mixing + offsets + folded.shift @ weights[:count]
    order = np.argsort(-np.abs(weights[:count]).sum(axis=1), kind="stable")
    weights[:count] *= np.reshape(folded.factor, (-1, 1))

    def column(of_features: Any, of_covariates: Any = np.nan, of_intercept: Any = np.nan) -> Vector:
        parts = (
            np.broadcast_to(of_features, count)[order],
            np.broadcast_to(of_covariates, len(rule.covariates)),
        )
        return np.tile(np.concatenate([[of_intercept], *parts]), len(intercepts))

    rows = np.append(order, np.arange(count, len(weights)))
    table: Table = {"class": as_names(classes).repeat(len(rows) + 1)} if classes else {}
    table |= {
        "feature": np.tile(as_names([INTERCEPT, *rule.terms[rows]]), len(intercepts)),
        "weight": np.vstack([intercepts, weights[rows]]).T.ravel(),
        "low": column(folded.low, -np.inf, -np.inf),
        "high": column(folded.high, np.inf, np.inf),
    }
    if folded.fill is not None or rule.covariates:
        table["fill"] = column(np.nan if folded.fill is None else folded.fill, rule.covariate_means)
    table |= {f"shift_{batch}": column(shift, 0.0, 0.0) for batch, shift in folded.batch_shifts.items()}
    if first:
        table["after"] = as_names(column(", ".join(first), "", "").tolist())
    return table


def _composed(first: FeatureMap, then: FeatureMap) -> FeatureMap | None:
    """None if the two cannot be written in the order of one map."""
    if first.keeps_values:
        if first.batch_shifts and (then.batch_shifts or then.fill is not None):
            return None
        fill = then.fill if first.fill is None else first.fill
        return replace(then, fill=fill, batch_shifts=first.batch_shifts or then.batch_shifts)
    if then.batch_shifts or then.fill is not None:
        return None
    flat = first.factor == 0
    low, high = (
        np.clip((end - first.shift) / np.where(flat, 1, first.factor), first.low, first.high)
        for end in (then.low, then.high)
    )
    shift = then.shift + then.factor * np.where(flat, np.clip(first.shift, then.low, then.high), first.shift)
    return replace(first, factor=first.factor * then.factor, shift=shift, low=low, high=high)
