"""Scores held-out samples for a stack of labels: at once if the classifier can, else in a loop."""

from dataclasses import dataclass, replace

import numpy as np

from widefold.engine.final import prior_scores
from widefold.numerics.arrays import Indices, Matrix, Names
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller, checked, require_complete
from widefold.stages.prediction import Classifier, Fold, Signatures, StackedClassifier


@dataclass(frozen=True)
class Scored:
    scores: Matrix
    """Label vectors by held-out samples by classes."""
    widths: Indices
    """How many features each vector's model uses."""
    signature: Names
    """The features of the first vector's model."""


def varying_part(fold: Fold) -> Fold:
    return fold if fold.train.varying.all() else fold.columns(np.flatnonzero(fold.train.varying))


def score_all_features(classifier: Classifier, fold: Fold, labels: Labels, caller: Caller) -> Scored:
    features = fold.train.features
    shape = (len(labels), len(fold.held_out.x), len(labels.classes))
    if not features.size:
        return Scored(
            np.broadcast_to(prior_scores(labels)[:, None], shape), np.zeros(shape[0], int), features
        )
    if not isinstance(classifier, StackedClassifier):
        return _joined([_fit_and_apply(classifier, fold, one, caller) for one in labels])
    _require_complete(classifier, fold)
    with caller.into(classifier):
        scores = classifier.score_all_features(fold, labels)
    return Scored(checked(classifier, scores, shape), np.full(shape[0], len(features)), features)


def score_signatures(
    classifier: Classifier, fold: Fold, labels: Labels, signatures: Signatures, caller: Caller
) -> list[Scored]:
    """One result for each column of `signatures.sizes`."""
    order, sizes = signatures.order, signatures.sizes
    if not isinstance(classifier, StackedClassifier):
        return [
            _joined(
                [
                    score_all_features(classifier, fold.columns(best[:size]), one, caller)
                    for one, best, size in zip(labels, order, column, strict=True)
                ]
            )
            for column in sizes.T
        ]
    _require_complete(classifier, fold)
    with caller.into(classifier):
        scores = classifier.score_signatures(fold, labels, signatures)
    scores = checked(classifier, scores, (*sizes.shape, len(fold.held_out.x), len(labels.classes)))
    scores = np.where(sizes[..., None, None] > 0, scores, prior_scores(labels)[:, None, None])
    return [
        Scored(scores[:, rule], column, fold.train.features[order[0, : column[0]]])
        for rule, column in enumerate(sizes.T)
    ]


def _fit_and_apply(classifier: Classifier, fold: Fold, labels: Labels, caller: Caller) -> Scored:
    state = caller.fit(classifier, replace(fold.train, labels=labels))
    chosen = caller.chosen(classifier, state)
    signature = fold.train.features if chosen is None else fold.train.features[chosen]
    scores = caller.class_scores(classifier, state, fold.held_out, len(labels.classes))
    return Scored(scores[None], np.array([len(signature)]), signature)


def _joined(parts: list[Scored]) -> Scored:
    scores, widths = np.concatenate([p.scores for p in parts]), np.concatenate([p.widths for p in parts])
    return Scored(scores, widths, parts[0].signature)


def _require_complete(classifier: Classifier, fold: Fold) -> None:
    require_complete(classifier, fold.train)
    require_complete(classifier, fold.held_out)
