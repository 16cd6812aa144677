"""Runs every candidate on one training set, for a stack of label vectors.

The grid is walked as a tree, so a step is fitted once for all the candidates that begin alike,
and steps that read no labels are fitted once for the whole stack.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from widefold.arrays import Indices, Mask, Matrix, Names
from widefold.calls import Calls, checked, require_complete
from widefold.data import Data
from widefold.labels import Labels
from widefold.pipeline import pass_on, prior_scores, require_classes
from widefold.stages.classification import Classifier, Fold, Signatures, StackedClassifier
from widefold.stages.selection import Ranking, Screen
from widefold.stages.transforms import Decomposition, Transform
from widefold.validation.grid import Grid

BLOCK = 32
"""Label vectors go to methods in blocks of at most this many, whatever the number of workers."""
SCORES_PER_BLOCK = 2**21

Place = tuple[int, ...]


@dataclass(frozen=True)
class Task:
    train: Indices
    held_out: Indices
    labels: Labels
    """For all samples."""
    wanted: Mask
    """Candidates by label vectors."""
    records_signatures: bool = False


@dataclass(frozen=True)
class Outcome:
    scores: Matrix
    """Candidates by label vectors by held-out samples by classes."""
    widths: Indices
    """Candidates by label vectors: how many features each used."""
    signatures: dict[int, Names]
    """Each candidate's features under the first label vector, if the task records them."""
    seconds: dict[str, float]


def run_task(data: Data, grid: Grid, task: Task) -> Outcome:
    walk = _Walk(grid, task)
    unlabelled = data.showing(batch=True)
    fold = Fold(unlabelled.rows(task.train), unlabelled.rows(task.held_out))
    walk.prepare((), fold, task.labels.rows(task.train))
    scores = walk.scores.reshape(grid.size, *walk.scores.shape[-3:])
    return Outcome(scores, walk.widths.reshape(task.wanted.shape), walk.signatures, dict(walk.calls.seconds))


class _Walk:
    def __init__(self, grid: Grid, task: Task) -> None:
        self.grid, self.records, self.calls = grid, task.records_signatures, Calls()
        self.wanted = task.wanted.reshape(*grid.shape, -1)
        self.widths = np.zeros(self.wanted.shape, np.int64)
        self.scores = np.zeros((*self.wanted.shape, len(task.held_out), len(task.labels.classes)))
        self.signatures: dict[int, Names] = {}

    def prepare(self, place: Place, fold: Fold, labels: Labels) -> None:
        if len(place) < len(self.grid.transforms):
            for option, method in enumerate(self.grid.transforms[len(place)]):
                if self.wanted[*place, option].any():
                    self.prepare((*place, option), *self.transformed(method, fold, labels))
            return
        for option, screen in enumerate(self.grid.screens):
            if self.wanted[*place, option].any():
                self.screen((*place, option), screen, fold, labels)
        if not self.grid.screens:
            for option, classifier in enumerate(self.grid.classifiers):
                vectors = np.flatnonzero(self.wanted[*place, 0, 0, option])
                self.classify((*place, 0, 0, option), classifier, fold, labels, vectors)

    def transformed(self, method: Transform, fold: Fold, labels: Labels) -> tuple[Fold, Labels]:
        if isinstance(method, Decomposition) and method.only_shows:
            return fold, labels
        state = self.calls.fit(method, fold.train)
        train, rows = pass_on(method, state, fold.train, self.calls)
        if rows is not None:
            labels = labels.rows(rows)
            require_classes(labels)
        return Fold(train, self.calls.transform(method, state, fold.held_out)), labels

    def screen(self, place: Place, screen: Screen, fold: Fold, labels: Labels) -> None:
        scorer = self.calls.scorer(screen, fold.train)
        for vectors in _blocks(self.wanted[place].any(axis=(0, 1)), len(fold.train.features)):
            ranking = self.calls.rank(screen, scorer, fold.train, labels[vectors])
            sizes = np.column_stack([self.calls.sizes(rule, ranking) for rule in self.grid.rules])
            # A signature of all features needs no order, and sorting them all is slow.
            longest = sizes.max(initial=1, where=sizes < ranking.usable_count)
            signatures = Signatures(self.calls.top(screen, ranking, longest), sizes)
            for option, classifier in enumerate(self.grid.classifiers):
                self.classify_signatures(place, option, classifier, fold, labels, vectors, signatures, ranking)
            if not self.grid.classifiers:
                self.record((*place, 0, 0), fold.train.features[ranking.top(sizes[0, 0])[0]])

    def classify_signatures(
        self,
        place: Place,
        option: int,
        classifier: Classifier,
        fold: Fold,
        labels: Labels,
        vectors: Indices,
        signatures: Signatures,
        ranking: Ranking,
    ) -> None:
        wanted = self.wanted[place][:, option, vectors].T
        whole = wanted & (signatures.sizes == ranking.usable_count)
        for rule in np.flatnonzero(whole.any(axis=0)):
            self.classify((*place, rule, option), classifier, fold, labels, vectors[whole[:, rule]])
        partial = wanted & ~whole
        if isinstance(classifier, StackedClassifier) and not self.records_chosen(classifier):
            pass
