"""Runs every candidate on one training set, for a stack of label vectors.

The grid is walked as a tree, so a step is fitted once for all the candidates that begin alike,
and steps that read no labels are fitted once for the whole stack.
"""

from dataclasses import dataclass
from threading import Event

import numpy as np

from widefold.data.data import Data
from widefold.engine.final import pass_on, require_classes
from widefold.engine.grid import Grid
from widefold.engine.narrowing import narrowed
from widefold.engine.scores import Scored, score_all_features, score_signatures, varying_part
from widefold.numerics.arrays import Indices, Mask, Matrix, Names
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller
from widefold.stages.prediction import Fold, Signatures
from widefold.stages.selection import Screen
from widefold.stages.transforms import Decomposition, Transform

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


def run_task(data: Data, grid: Grid, task: Task, cancelled: Event | None = None) -> Outcome:
    walk = _Walk(grid, task, Caller(cancelled))
    unlabelled = narrowed(data.showing(batch=True), grid, task.train, task.labels, walk.caller)
    fold = Fold(unlabelled.rows(task.train), unlabelled.rows(task.held_out))
    walk.descend((), fold, task.labels.rows(task.train))
    scores = walk.scores.reshape(grid.size, *walk.scores.shape[-3:])
    return Outcome(scores, walk.widths.reshape(task.wanted.shape), walk.signatures, dict(walk.caller.seconds))


class _Walk:
    def __init__(self, grid: Grid, task: Task, caller: Caller) -> None:
        self.grid, self.records, self.caller = grid, task.records_signatures, caller
        self.wanted = task.wanted.reshape(*grid.shape, -1)
        self.widths = np.zeros(self.wanted.shape, np.int64)
        self.scores = np.zeros((*self.wanted.shape, len(task.held_out), len(task.labels.classes)))
        self.signatures: dict[int, Names] = {}

    def descend(self, place: Place, fold: Fold, labels: Labels) -> None:
        if len(place) < len(self.grid.transforms):
            for option, method in enumerate(self.grid.transforms[len(place)]):
                if self.wanted[*place, option].any():
                    self.descend((*place, option), *self.transformed(method, fold, labels))
        elif self.grid.screens:
            for option, screen in enumerate(self.grid.screens):
                if self.wanted[*place, option].any():
                    self.screen((*place, option), screen, fold, labels)
        else:
            self.classify_all_features((*place, 0, 0), fold, labels, self.wanted[*place, 0, 0])

    def transformed(self, method: Transform, fold: Fold, labels: Labels) -> tuple[Fold, Labels]:
        if isinstance(method, Decomposition) and method.only_shows:
            return fold, labels
        state = self.caller.fit(method, fold.train)
        train, rows = pass_on(method, state, fold.train, self.caller)
        if rows is not None:
            labels = labels.rows(rows)
            require_classes(labels)
        return Fold(train, self.caller.transform(method, state, fold.held_out)), labels

    def screen(self, place: Place, screen: Screen, fold: Fold, labels: Labels) -> None:
        scorer = self.caller.scorer(screen, fold.train)
        whole = np.zeros_like(self.wanted[place])
        for vectors in self.grid.blocks(self.wanted[place].any(axis=(0, 1)), len(fold.train.features)):
            ranking = self.caller.rank(screen, scorer, fold.train, labels[vectors])
            sizes = np.column_stack([self.caller.sizes(rule, ranking) for rule in self.grid.rules])
            # A signature of all features needs no order, and sorting them all is slow.
            is_whole = (sizes == ranking.usable_count) & bool(self.grid.classifiers)
            whole[..., vectors] = is_whole.T[:, None]
            order = self.caller.top(screen, ranking, sizes.max(initial=1, where=~is_whole))
            if self.records and not self.grid.classifiers:
                self.signatures[0] = fold.train.features[order[0, : sizes[0, 0]]]
            for option, classifier in enumerate(self.grid.classifiers):
                wanted = self.wanted[place][:, option, vectors].T & ~is_whole
                signatures = Signatures(order, np.where(wanted, sizes, 0))
                by_rule = score_signatures(classifier, fold, labels[vectors], signatures, self.caller)
                for rule, scored in enumerate(by_rule):
                    self.store((*place, rule, option), vectors, scored)
        for rule, wanted in enumerate(whole & self.wanted[place]):
            self.classify_all_features((*place, rule), fold, labels, wanted)

    def classify_all_features(self, place: Place, fold: Fold, labels: Labels, wanted: Mask) -> None:
        """`wanted` is classifiers by label vectors."""
        if wanted.any():
            fold = varying_part(fold)
        for option, classifier in enumerate(self.grid.classifiers):
            for vectors in self.grid.blocks(wanted[option], feature_count=1):
                scored = score_all_features(classifier, fold, labels[vectors], self.caller)
                self.store((*place, option), vectors, scored)

    def store(self, place: Place, vectors: Indices, scored: Scored) -> None:
        self.scores[place][vectors], self.widths[place][vectors] = scored.scores, scored.widths
        if self.records:
            self.signatures[int(np.ravel_multi_index(place, self.grid.shape))] = scored.signature
