"""How far apart two classes lie along a direction. Each takes rows of projections and of memberships."""

from collections.abc import Callable

import numpy as np

from widefold import Mask, Matrix, Vector
from widefold.numerics import column_medians

# Samples can pile up on one point of a direction; their spread then counts as this share of the gap.
LEAST_SPREAD = 1e-9


def mean_difference(projections: Matrix, lower: Mask, upper: Mask) -> Vector:
    return projections.mean(axis=1, where=upper) - projections.mean(axis=1, where=lower)


def welch_t(projections: Matrix, lower: Mask, upper: Mask) -> Vector:
    gap = mean_difference(projections, lower, upper)
    variance = sum(projections.var(axis=1, where=m) / (m.sum(axis=1) - 1).clip(1) for m in (lower, upper))
    return gap / np.maximum(np.sqrt(variance), LEAST_SPREAD * np.abs(gap)).clip(1e-300)


def median_difference(projections: Matrix, lower: Mask, upper: Mask) -> Vector:
    low, high = (column_medians(np.where(member, projections, np.nan).T) for member in (lower, upper))
    return high - low


def auc(projections: Matrix, lower: Mask, upper: Mask) -> Vector:
    from scipy.stats import rankdata

    ranks = rankdata(np.where(lower | upper, projections, np.inf), axis=1)
    return (ranks.mean(axis=1, where=upper) - (upper.sum(axis=1) + 1) / 2) / lower.sum(axis=1)


STATISTICS: dict[str, Callable[[Matrix, Mask, Mask], Vector]] = {
    "mean_difference": mean_difference,
    "t": welch_t,
    "median_difference": median_difference,
    "auc": auc,
}
