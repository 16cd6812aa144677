"""Finds the few features of a wide matrix that a task can select, without copying the matrix.

If every step up to the screen is separable, a task gives the same on those features as on all of them.
"""

import math

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.walk import Walk
from widefold.numerics.arrays import Indices, Matrix
from widefold.numerics.blocks import WORKING_CELLS, runs
from widefold.outcomes.labels import Labels
from widefold.stages.fold import Fold

FEWEST_BLOCKS = 3
# The kept features are screened again, so there must be far fewer of them.
LARGEST_SHARE_KEPT = 0.25
POOL, POOL_PER_FEATURE = 20_000, 20


def narrowed(data: Data, walk: Walk, train: Indices, labels: Labels) -> Data:
    """`data` has all samples, and `labels` those of `train`. It stays whole unless narrowing is exact."""
    most, (samples, features) = longest_signature(walk.grid, len(train)), data.shape
    if most is None or data.has_missing or samples * features < FEWEST_BLOCKS * WORKING_CELLS:
        return data
    rankings = len(labels) * math.prod(walk.grid.shape[:-2])
    if most * rankings > LARGEST_SHARE_KEPT * features:
        return data
    return data.columns(_leaders(data, walk, train, labels, most))


def random_pool(data: Data, grid: Grid) -> Data:
    """To draw random signatures from. A random part of a wide matrix serves as well as all of it."""
    most, features = longest_signature(grid, len(data.samples)), len(data.features)
    if most is None or (size := max(POOL, POOL_PER_FEATURE * most)) >= features:
        return data
    return data.columns(np.sort(np.random.default_rng(data.seed).choice(features, size, replace=False)))


def longest_signature(grid: Grid, sample_count: int) -> int | None:
    """The most features that any candidate keeps, if the grid can be narrowed at all."""
    steps = [*(method for axis in grid.transforms for method in axis if method), *grid.screens]
    limits = [limit for rule in grid.rules if (limit := rule.fixed_size(sample_count)) is not None]
    separable = grid.screens and all(method.separable for method in steps)
    return max(limits) if separable and len(limits) == len(grid.rules) else None


def _leaders(data: Data, walk: Walk, train: Indices, labels: Labels, most: int) -> Indices:
    """The features that are among the `most` best under any transforms, screen and label vector."""
    shape = (*walk.grid.shape[:-2], len(labels), most)
    best, features = np.full(shape, -np.inf), np.zeros(shape, np.int64)
    samples, everyone = data.columns(slice(0)).rows(train).with_labels(labels), np.ones(len(labels), bool)
    for run in runs(len(data.features), max(WORKING_CELLS // len(data.samples), most)):
        block = samples.with_matrix(data.storage.block(train, run), data.features[run])
        for prepared in walk.prepared(Fold.holding_none_out(block)):
            for option, screen in enumerate(walk.grid.screens):
                for vectors, ranking in walk.rankings(screen, prepared.fold.train, everyone):
                    top, place = walk.caller.top(screen, ranking, most), (*prepared.place, option)
                    scores = np.take_along_axis(ranking.scores, top, axis=1)
                    best[place][vectors], features[place][vectors] = _merged(
                        best[place][vectors], features[place][vectors], scores, run.start + top
                    )
    return np.unique(features)


def _merged(best: Matrix, features: Indices, scores: Matrix, challengers: Indices) -> tuple[Matrix, Indices]:
    scores, challengers = np.hstack([best, scores]), np.hstack([features, challengers])
    order = np.argsort(-scores, axis=1, kind="stable")[:, : best.shape[1]]
    return np.take_along_axis(scores, order, axis=1), np.take_along_axis(challengers, order, axis=1)
