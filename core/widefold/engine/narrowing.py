"""Finds the few features of a wide matrix that a task can select, without copying the matrix.

If every step up to the screen is separable, a task gives the same on those features as on all of them.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.numerics.arrays import Indices, Matrix
from widefold.outcomes.labels import Labels
from widefold.stages.caller import Caller
from widefold.stages.selection import Screen
from widefold.stages.transforms import Decomposition, Transform

CELLS_PER_SLAB = 2**19
FEWEST_SLABS = 3
# The kept features are screened again, so there must be far fewer of them.
LARGEST_SHARE_KEPT = 0.25


def narrowed(data: Data, grid: Grid, train: Indices, labels: Labels, caller: Caller) -> Data:
    """`data` has all samples. It comes back whole where narrowing would not be exact, or not pay."""
    most = longest_signature(grid, len(train))
    if most is None or data.has_missing or data.x.size < FEWEST_SLABS * CELLS_PER_SLAB:
        return data
    routes = list(product(product(*_transforms(grid)), grid.screens))
    if most * len(labels) * len(routes) > LARGEST_SHARE_KEPT * len(data.features):
        return data
    leaders = [_leaders(*route, data, train, labels.rows(train), most, grid, caller) for route in routes]
    return data.columns(np.unique(leaders))


def longest_signature(grid: Grid, sample_count: int) -> int | None:
    """The most features that any candidate keeps, if the grid can be narrowed at all."""
    steps = [*(method for axis in _transforms(grid) for method in axis), *grid.screens]
    limits = [limit for rule in grid.rules if (limit := rule.fixed_size(sample_count)) is not None]
    separable = grid.screens and all(method.separable for method in steps)
    return max(limits) if separable and len(limits) == len(grid.rules) else None


def _transforms(grid: Grid) -> list[tuple[Transform, ...]]:
    return [
        axis
        for axis in grid.transforms
        if not all(isinstance(m, Decomposition) and m.only_shows for m in axis)
    ]


def _leaders(
    transforms: Sequence[Transform],
    screen: Screen,
    data: Data,
    train: Indices,
    labels: Labels,
    most: int,
    grid: Grid,
    caller: Caller,
) -> Indices:
    """For each label vector, its best features in order."""
    best, features = np.full((len(labels), most), -np.inf), np.zeros((len(labels), most), np.int64)
    samples = data.columns(np.arange(0)).rows(train)
    width = max(CELLS_PER_SLAB // len(data.x), most)
    for start in range(0, len(data.features), width):
        slab = samples.with_matrix(data.x[train, start : start + width], data.features[start : start + width])
        for method in transforms:
            slab = caller.transform(method, caller.fit(method, slab), slab)
        scorer = caller.scorer(screen, slab)
        for vectors in grid.blocks(np.ones(len(labels), bool), width):
            ranking = caller.rank(screen, scorer, slab, labels[vectors])
            top = caller.top(screen, ranking, most)
            scores = np.take_along_axis(ranking.scores, top, axis=1)
            best[vectors], features[vectors] = _merged(best[vectors], features[vectors], scores, start + top)
    return features


def _merged(best: Matrix, features: Indices, scores: Matrix, challengers: Indices) -> tuple[Matrix, Indices]:
    scores, challengers = np.hstack([best, scores]), np.hstack([features, challengers])
    order = np.argsort(-scores, axis=1, kind="stable")[:, : best.shape[1]]
    return np.take_along_axis(scores, order, axis=1), np.take_along_axis(challengers, order, axis=1)
