"""Fits one choice of methods on one set of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.engine.variance import Shares, variance_shares
from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Matrix, Names, State, Table, Vector
from widefold.outcomes.labels import Labels
from widefold.results.previews import Previews, head_of, spread_of
from widefold.stages.caller import Caller
from widefold.stages.method import Method
from widefold.stages.prediction import Classifier
from widefold.stages.selection import Screen, SizeRule
from widefold.stages.transforms import BatchAdjuster, Decomposition, Transform


@dataclass(frozen=True)
class FittedStep:
    method: Method
    state: State


@dataclass
class FittedPipeline:
    previews: Previews
    steps: list[FittedStep] = field(default_factory=list)
    screened: Names | None = None
    """The features that reached the screen, or the classifier if there is no screen."""
    scores: Vector | None = None
    order: Indices | None = None
    """All the screened features, best first."""
    signature: Names | None = None
    """The features that the model uses, most important first."""
    pca: Table | None = None
    adjusted: Data | None = None
    """What the batch step gave for every sample, if it is to be saved."""
    variance: dict[str, Shares] | None = None
    """The shares of variance "before" and "after" the batch step."""
    described: list[dict[str, Any]] = field(default_factory=list)
    """Each step's settings, and its facts about the fit."""
    notes: list[str] = field(default_factory=list)


def fit_pipeline(methods: Sequence[Method], data: Data, caller: Caller) -> FittedPipeline:
    fitted = FittedPipeline(Previews(spread_of(data)))
    # `data` is what the next step learns from; `everyone` also has the samples dropped as outliers.
    everyone = data
    for position, method in enumerate(methods):
        state: State = {}
        if isinstance(method, Transform):
            state = caller.fit(method, data)
            if isinstance(method, Decomposition):
                fitted.pca = caller.project(method, state, data, trained_on=True).table(data.samples)
            before, (data, _) = everyone, pass_on(method, state, data, caller)
            everyone = data if len(data.x) == len(before.x) else _with_dropped(method, state, before, caller)
            if not isinstance(method, Decomposition):
                fitted.previews.prepared = spread_of(everyone)
            if isinstance(method, BatchAdjuster):
                fitted.previews.around_batch_step = spread_of(before), fitted.previews.prepared
                fitted.variance = {"before": variance_shares(before), "after": variance_shares(everyone)}
                fitted.adjusted = everyone if method.save else None
                fitted.notes += _dropped_batch_notes(data, everyone)
                state = method.as_final(state)
        elif isinstance(method, SizeRule):
            screen = methods[position - 1]
            assert isinstance(screen, Screen)
            state = {"columns": _select(screen, method, data, caller, fitted)}
            data = data.columns(state["columns"])
        elif isinstance(method, Classifier):
            state = _fit_classifier(method, data, caller, fitted)
        fitted.steps.append(FittedStep(method, state))
        fitted.described.append(method.settings())
        if isinstance(method, Transform | Classifier) and data.features.size:
            with caller.into(method):
                fitted.described[-1]["fit"] = method.describe(state)
                fitted.notes += [f"{method.name}: {note}" for note in method.notes(state)]
    if fitted.signature is not None:
        fitted.previews.signature = head_of(fitted.signature, everyone)
    return fitted


def pass_on(method: Transform, state: State, train: Data, caller: Caller) -> tuple[Data, Indices | None]:
    """The training data as the next step receives it, and the rows left if some were dropped."""
    rows = caller.training_rows(method, state, train)
    return caller.transform(method, state, train if rows is None else train.rows(rows)), rows


def _with_dropped(method: Transform, state: State, everyone: Data, caller: Caller) -> Data:
    if isinstance(method, BatchAdjuster):
        method = method.model_copy(update={"unseen": "leave"})
    return caller.transform(method, state, everyone)


def _dropped_batch_notes(train: Data, everyone: Data) -> list[str]:
    assert train.batch and everyone.batch
    lost = [name for name in everyone.batch.levels if name not in train.batch.levels]
    note = (
        f"Every sample of the batch {listed(lost)} is dropped as an outlier, so it is not adjusted. "
        "Put the batch step before the pca step."
    )
    return [note] if lost else []


def require_classes(labels: Labels) -> None:
    """Folds hold every class, so only a step that drops training samples can lose one."""
    if lost := [
        name for name, kept in zip(labels.classes, labels.one_hot()[0].any(axis=1), strict=True) if not kept
    ]:
        raise InputError(
            f"every training sample of {listed(lost)} is flagged as an outlier. Turn off drop_outliers."
        )


def prior_scores(labels: Labels) -> Matrix:
    """What is left to predict from when no feature is: the log of each class's share."""
    return np.log(labels.one_hot().mean(axis=2))


def _select(screen: Screen, rule: SizeRule, data: Data, caller: Caller, fitted: FittedPipeline) -> Indices:
    require_classes(data.response)
    ranking = caller.rank(screen, caller.scorer(screen, data), data, data.response)
    usable = caller.top(screen, ranking, ranking.usable_count)[0]
    size = int(caller.sizes(rule, ranking)[0])
    fitted.screened, fitted.signature = data.features, data.features[usable[:size]]
    fitted.scores = np.where(ranking.usable, ranking.scores[0], 0.0)
    fitted.order = np.concatenate([usable, np.flatnonzero(~ranking.usable)])
    fitted.notes += [f"{rule.name}: {note}" for note in rule.size_notes(ranking, size)]
    return usable[:size]


def _fit_classifier(classifier: Classifier, data: Data, caller: Caller, fitted: FittedPipeline) -> State:
    require_classes(data.response)
    if not data.features.size:
        fitted.notes.append("No feature is selected, so the model predicts from the class shares alone.")
        return {"prior": prior_scores(data.response)[0]}
    if not data.varying.any():
        raise InputError("every feature is constant, so there is nothing to classify by. Check the matrix.")
    state = caller.fit(classifier, data)
    chosen = caller.chosen(classifier, state)
    fitted.signature = data.features[data.varying if chosen is None else chosen]
    if fitted.screened is None and chosen is not None:
        fitted.screened = data.features
        fitted.order = np.concatenate([chosen, np.setdiff1d(np.arange(len(data.features)), chosen)])
    return state
