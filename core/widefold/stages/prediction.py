"""The stages that predict the response."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Matrix, State, Vector
from widefold.outcomes.labels import Labels
from widefold.stages.fold import Fold, Signatures
from widefold.stages.method import Method
from widefold.stages.outputs import shaped
from widefold.stages.stage import Stage


@dataclass(frozen=True)
class PathScores:
    values: Matrix
    """Label vectors by signatures by settings by held-out samples by the outcome's scores."""
    chosen: dict[tuple[int, int, int], Indices] = field(default_factory=dict)
    """If the method selects its own features: the fold's columns, by vector, signature and setting."""


PathScorer: TypeAlias = Callable[[Labels, Signatures, Sequence[Any]], PathScores]
"""Scores a fold's held-out samples for a stack of training labels, at some settings of the path, in order."""

Fits: TypeAlias = Iterable[tuple[Matrix, Sequence[Indices | None]]]
"""For each setting: vectors by held-out samples by scores, and each vector's `Predictor.chosen`."""
PathFitter: TypeAlias = Callable[[Labels, Sequence[Any]], Fits]
"""As a `PathScorer`, on all the features of its fold."""


class Predictor(Method):
    """Gives each sample the scores that its outcome defines. It defines `fit` and `apply`.

    One that leaves a setting open names the values to try in `path`, and the engine's inner folds
    choose among them. `prepare` is for speed, and gives what `fit` and `apply` would.
    """

    stacks: ClassVar[bool] = False
    """Whether `prepare` makes a stack of label vectors cost far less than fitting each."""

    calibrate: bool = True
    """Rescale the scores by how well they predicted held-out samples."""

    @abstractmethod
    def fit(self, data: Data) -> State:
        """Called only on a setting of the path."""

    @abstractmethod
    def apply(self, state: State, data: Data) -> Matrix:
        """Samples by scores."""

    def chosen(self, state: State) -> Indices | None:
        """The columns that `apply` reads, most important first, if the method selects its own."""
        return None

    @property
    def selects(self) -> bool:
        return type(self).chosen is not Predictor.chosen

    def linear(self, state: State) -> tuple[Matrix, Vector] | None:
        """If `apply` is linear: weights, scores by the `chosen` columns or else by all, and intercepts."""
        return None

    @property
    def holds_prior(self) -> bool:
        """Whether a classifier's scores take the classes' shares in training as the prior."""
        return False

    def path(self) -> Sequence[Self]:
        """This method with whatever it leaves open filled in, in each way, from the simplest up."""
        return (self,)

    def tuned_by(self) -> str | None:
        """The measure that chooses along the path, if not the outcome's first."""
        return None

    def prepare(self, fold: Fold) -> PathScorer:
        """Do the work that needs no labels, once for all the permutations of a training set."""
        return each_signature(fold, lambda part: partial(_plain_fits, part))


def _plain_fits(fold: Fold, labels: Labels, settings: Sequence[Predictor]) -> Fits:
    for setting in settings:
        yield applied(setting, [setting.fit(fold.train.with_labels(one)) for one in labels], fold, labels)


def applied(
    setting: Predictor, states: Sequence[State], fold: Fold, labels: Labels
) -> tuple[Matrix, list[Indices | None]]:
    """An entry of `Fits`, from each label vector's state."""
    shape = (fold.held_out.shape[0], labels.outcome.width)
    scores = [shaped(setting, setting.apply(state, fold.held_out), shape) for state in states]
    return np.stack(scores), [setting.chosen(state) for state in states]


def each_signature(fold: Fold, prepare: Callable[[Fold], PathFitter]) -> PathScorer:
    """A scorer for a method that shares nothing between signatures, and so prepares for each anew."""
    on_all_features = cache(lambda: prepare(fold))

    def score(labels: Labels, signatures: Signatures, settings: Sequence[Predictor]) -> PathScores:
        shape = (*signatures.sizes.shape, len(settings), fold.held_out.shape[0], labels.outcome.width)
        found = PathScores(np.zeros(shape))
        for vectors, signature, part in signatures.each(fold):
            fitter = on_all_features() if signatures.whole else prepare(part)
            for setting, (scores, chosen) in enumerate(fitter(labels[vectors], settings)):
                found.values[vectors, signature, setting] = scores
                for vector, columns in zip(vectors, chosen, strict=True):
                    if columns is not None:
                        found.chosen[vector, signature, setting] = signatures.order[vector, columns]
        return found

    return score


class Classifier(Predictor):
    """Scores each class. The highest is the prediction, and their softmax the uncalibrated probabilities.

    By default, scores treat the classes as equally likely beforehand, whatever their sizes in training.
    """

    stage = Stage("classify", 40, "Samples were classified by")
    responses = ("classes",)


class Regressor(Predictor):
    """Gives each sample one score: the number that it expects, or its log hazard.

    With covariates, it fits what is left beside `labels.offsets`, and leaves those out of its scores.
    """

    stage = Stage("regress", 40, "The response was predicted by")
    responses: ClassVar[tuple[str, ...]] = ("numeric",)


class StackedClassifier(Classifier):
    """A classifier with one setting that uses all its features, and scores many signatures at once."""

    stacks = True

    @abstractmethod
    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        """Vectors by signatures by held-out samples by classes."""

    def prepare(self, fold: Fold) -> PathScorer:
        return lambda labels, signatures, _: PathScores(
            self.score_signatures(fold, labels, signatures)[:, :, None]
        )
