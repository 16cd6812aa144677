"""The stage that predicts classes."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Matrix, State
from widefold.numerics.blocks import column_blocks
from widefold.outcomes.labels import Labels
from widefold.stages.method import Method


class Classifier(Method):
    """Gives each sample a score for each class; the highest is the prediction.

    By default, scores treat the classes as equally likely beforehand, whatever their sizes in training.
    """

    stage = "classify"
    responses = ("classes",)

    calibrate: bool = True
    """Scale the scores into probabilities by how well they predicted held-out samples."""

    @abstractmethod
    def fit(self, data: Data) -> State: ...

    @abstractmethod
    def apply(self, state: State, data: Data) -> Matrix:
        """Samples by classes. Their softmax is the probabilities before calibration."""

    def chosen(self, state: State) -> Indices | None:
        """The columns that `apply` reads, most important first, if the method selects its own."""
        return None


@dataclass(frozen=True, eq=False)
class Fold:
    """Training samples, and the samples to predict from them."""

    train: Data
    held_out: Data

    def columns(self, columns: Indices) -> "Fold":
        return Fold(self.train.columns(columns), self.held_out.columns(columns))

    @cached_property
    def by_feature(self) -> Matrix:
        """Features by samples, the training ones first, centred on their mean."""
        turned = np.empty((len(self.train.features), len(self.train.x) + len(self.held_out.x)))
        for columns in column_blocks(self.train.shape):
            slab = np.concatenate([self.train.x[:, columns], self.held_out.x[:, columns]])
            slab -= slab[: len(self.train.x)].mean(axis=0)
            turned[columns] = slab.T
        return turned

    @cached_property
    def gram(self) -> Matrix:
        """The inner products of every sample, the training ones first, with the training samples."""
        gram = np.zeros((len(self.train.x) + len(self.held_out.x), len(self.train.x)))
        for columns in column_blocks(self.train.shape):
            train = self.train.x[:, columns]
            gram += _products(train, self.held_out.x[:, columns], train.mean(axis=0))
        return gram


def _products(train: Matrix, held_out: Matrix, centre: Matrix) -> Matrix:
    centred = train - centre
    return np.concatenate([centred @ centred.T, (held_out - centre) @ centred.T])


@dataclass(frozen=True, eq=False)
class Signatures:
    """Nested sets of features for each vector of a stack of labels."""

    order: Indices
    """Vectors by features, best first."""
    sizes: Indices
    """Vectors by signatures: how many of the first features each takes. Zero means not wanted."""


class StackedClassifier(Classifier):
    """A classifier that shares work between label vectors and between nested signatures.

    Both methods give what `fit` and `apply` would. Other classifiers are looped over, as must be
    any that selects its own features, since these methods cannot report them.
    """

    @abstractmethod
    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        """Vectors by held-out samples by classes."""

    @abstractmethod
    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        """Vectors by signatures by held-out samples by classes."""
