"""Scores from the gaps between the classes' distribution functions.

Scaled by the class sizes, a gap moves by a whole number at each sample, so sweeps add it up exactly.
"""

import numpy as np

from widefold import Labels, Matrix
from widefold.numerics import CACHE_CELLS, reciprocal, runs, runs_within
from widefold_plugins.solvers.screening.sorting import Order
from widefold_plugins.solvers.screening.sweep import LARGEST, Weights, sweep

# This keeps a sweep's steps in the processor's cache.
GAPS_PER_SWEEP = 128


def gaps_from_overall(
    order: Order, weights: Weights, labels: Labels, class_weights: Matrix, power: int
) -> Matrix:
    """The sum over classes k and ranks of weight * class weight * (F_k - F) ** power."""
    n, member = labels.values.shape[1], labels.one_hot()
    sizes = member.sum(axis=2).astype(float)
    factors = class_weights * reciprocal(n * sizes) ** power
    if len(labels.classes) == 2:
        # One class's scaled gap mirrors the other's.
        member, sizes, factors = member[:, :1], sizes[:, :1], factors.sum(axis=1, keepdims=True)
    scores = np.empty((len(labels), len(order)))
    for vectors in runs(len(labels), GAPS_PER_SWEEP // factors.shape[1]):
        steps = n * member[vectors] - sizes[vectors, :, None]
        _score(order, weights, steps, factors[vectors], power, scores[vectors])
    return scores


def largest_gaps(order: Order, run_lengths: Order, labels: Labels) -> Matrix:
    """The largest two-sample Kolmogorov-Smirnov statistic among all pairs of classes."""
    first, second = np.triu_indices(len(labels.classes), 1)
    scores = np.empty((len(labels), len(order)))
    for vectors in runs(len(labels), GAPS_PER_SWEEP // len(first)):
        member = labels[vectors].one_hot()
        sizes = member.sum(axis=2, keepdims=True).astype(float)
        steps = member[:, first] * sizes[:, second] - member[:, second] * sizes[:, first]
        factors = reciprocal(sizes[:, first, 0] * sizes[:, second, 0])
        _score(order, run_lengths, steps, factors, LARGEST, scores[vectors])
    return scores


def _score(order: Order, weights: Weights, steps: Matrix, factors: Matrix, power: int, out: Matrix) -> None:
    """`steps` is vectors by gaps by samples, and `factors` is vectors by gaps."""
    by_sample = steps.reshape(factors.size, -1).T.copy()
    combine = np.maximum if power == LARGEST else np.add
    for features in runs_within(CACHE_CELLS // 2, len(order), factors.size):
        totals = sweep(order[features], weights[features], by_sample, power).T.copy()
        totals *= factors.reshape(-1, 1)
        combine.reduce(totals.reshape(*factors.shape, -1), axis=1, out=out[:, features])
