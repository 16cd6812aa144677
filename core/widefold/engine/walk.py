"""The one way through a pipeline, for folds, permutations, the final fit, the estimators and `check`.

The grid is walked as a tree, so a step is fitted once for all the candidates that begin alike, and
steps that read no labels are fitted once for a whole stack of label vectors.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.errors import InputError, listed
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Mask
from widefold.outcomes.labels import Labels
from widefold.outcomes.small_model import SmallModel
from widefold.stages.caller import Caller
from widefold.stages.clearing import Clearing
from widefold.stages.fold import Fold, Signatures
from widefold.stages.selection import Ranking, Scorer, Screen
from widefold.stages.transforms import Transform

Place = tuple[int, ...]
"""A position on each of the grid's first axes."""
Watcher = Callable[[FittedStep, Data, Data], None]
"""Told of each fitted transform, with the training data before and after it."""


@dataclass(frozen=True)
class Prepared:
    """A fold after one option of each transform step. Its training side carries the stack of labels."""

    place: Place
    fold: Fold
    clearing: Clearing | None = None
    """What was taken out of its features, if there are covariates."""

    @cached_property
    def varying(self) -> Fold:
        """Without the features that are constant in training, which no predictor is given."""
        varies = self.fold.train.varying
        return self.fold if varies.all() else self.fold.columns(np.flatnonzero(varies))


@dataclass(frozen=True)
class Selection:
    """The features that some size rules keep, for a block of label vectors."""

    place: Place
    """Up to the screen."""
    rules: Indices
    vectors: Indices
    fold: Fold
    """The one whose columns the signatures list."""
    signatures: Signatures
    wanted: Mask
    """Vectors by rules by the predictor's settings."""
    ranking: Ranking | None

    @property
    def labels(self) -> Labels:
        return self.fold.train.response[self.vectors]


def transformed(method: Transform, fold: Fold, caller: Caller, watch: Watcher | None = None) -> Fold:
    """Both sides of a fold, through a step that is fitted on the training side."""
    step = FittedStep(method, caller.fit(method, fold.train))
    rows = caller.training_rows(method, step.state, fold.train)
    train = step.passed_on(fold.train if rows is None else _reduced(fold, rows), caller)
    if watch:
        watch(step, fold.train, train)
    return Fold(train, step.passed_on(fold.held_out, caller))


class Walk:
    def __init__(
        self,
        grid: Grid,
        caller: Caller,
        wanted: Mask | None = None,
        watch: Watcher | None = None,
        draws: Indices | None = None,
    ) -> None:
        """`wanted` is candidates by label vectors; by default every candidate, for one vector."""
        self.grid, self.caller, self.watch, self.draws = grid, caller, watch, draws
        self.wanted = np.ones((*grid.shape, 1), bool) if wanted is None else wanted.reshape(*grid.shape, -1)

    def prepared(self, fold: Fold) -> Iterator[Prepared]:
        """The first half, which reads no labels. A step's input is let go once its last option has run."""
        pending: list[tuple[Place, Transform | None, Fold]] = [((), None, fold)]
        while pending:
            place, method, fold = pending.pop()
            fold = transformed(method, fold, self.caller, self.watch) if method else fold
            if len(place) == len(self.grid.transforms):
                yield self._cleared(place, fold)
                continue
            for option, method in reversed(list(enumerate(self.grid.transforms[len(place)]))):
                if self.wanted[*place, option].any():
                    pending.append(((*place, option), method, fold))

    def _cleared(self, place: Place, fold: Fold) -> Prepared:
        if not (self.grid.reads_labels and fold.train.covariates) or fold.train.has_missing:
            return Prepared(place, fold)
        clearing = Clearing.of(fold.train)
        return Prepared(place, Fold(clearing.cleared(fold.train), clearing.cleared(fold.held_out)), clearing)

    def selections(self, prepared: Prepared) -> Iterator[Selection]:
        """The second half, up to the predictor."""
        for option, screen in enumerate(self.grid.screens or (None,)):
            place = (*prepared.place, option)
            # Vectors by rules by settings.
            wanted = self.wanted[place].transpose(2, 0, 1)
            if screen is None:
                for vectors in self.grid.blocks(wanted.any(axis=(1, 2)), len(prepared.fold.train.features)):
                    yield _all_features(prepared, place, 0, vectors, wanted, None)
            elif wanted.any():
                yield from self._screened(screen, prepared, place, wanted)

    def rankings(self, screen: Screen, train: Data, wanted: Mask) -> Iterator[tuple[Indices, Ranking]]:
        """For each block of the wanted label vectors."""
        scorer = self.caller.scorer(screen, train) if self.draws is None else None
        for vectors in self.grid.blocks(wanted, len(train.features)):
            yield (
                vectors,
                self.caller.rank(
                    screen, scorer or self._at_random(train, vectors), train, train.response[vectors]
                ),
            )

    def _at_random(self, train: Data, vectors: Indices) -> Scorer:
        assert self.draws is not None
        streams = (np.random.default_rng([train.seed, draw]) for draw in self.draws[vectors])
        scores = np.array([stream.random(len(train.features)) for stream in streams])
        return lambda _: scores

    def _screened(
        self, screen: Screen, prepared: Prepared, place: Place, wanted: Mask
    ) -> Iterator[Selection]:
        wanted_vectors = np.asarray(wanted.any(axis=(1, 2)))
        for vectors, ranking in self.rankings(screen, prepared.fold.train, wanted_vectors):
            sizes = np.column_stack([self.caller.sizes(rule, ranking) for rule in self.grid.rules])
            asked = wanted[vectors].any(axis=2)
            # A predictor takes all the features in any order, and sorting them all is slow.
            whole = asked & (sizes == ranking.usable_count) & bool(self.grid.paths)
            cut = asked & ~whole
            order = self.caller.top(screen, ranking, sizes.max(initial=1, where=cut))
            if cut.any():
                rules, signatures = np.arange(len(self.grid.rules)), Signatures(order, sizes * cut)
                problems = wanted[vectors] & cut[..., None]
                yield Selection(place, rules, vectors, prepared.fold, signatures, problems, ranking)
            for rule in np.flatnonzero(whole.any(axis=0)).tolist():
                yield _all_features(prepared, place, rule, vectors[whole[:, rule]], wanted, ranking)


def _all_features(
    prepared: Prepared, place: Place, rule: int, vectors: Indices, wanted: Mask, ranking: Ranking | None
) -> Selection:
    fold, rules = prepared.varying, np.array([rule])
    signatures = Signatures.of_all(len(vectors), len(fold.train.features))
    return Selection(place, rules, vectors, fold, signatures, wanted[vectors][:, rules], ranking)


def _reduced(fold: Fold, rows: Indices) -> Data:
    """The training side without its outliers. Only a fold can make do if they were a whole stratum."""
    train = fold.train.rows(rows)
    if train.labels is None:
        return train
    if fold.held_out.samples.size:
        train = train.with_labels(train.labels.completed())
    if lost := [name for name, size in train.response.strata().sizes().items() if not size]:
        raise InputError(
            f"every training sample of {listed(lost)} is flagged as an outlier. Turn off drop_outliers."
        )
    return train


def with_offsets(labels: Labels) -> tuple[Labels, SmallModel | None]:
    """A training set's labels with what the covariates alone say of them, and the model that says it."""
    if labels.covariates is None:
        return labels, None
    model = SmallModel.of(labels.outcome, labels.values, labels.covariates)
    return replace(labels, offsets=model.scores(labels.covariates)), model
