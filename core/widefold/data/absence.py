"""Finds the features that one stratum lacks altogether, such as a protein that only the cases have.

The observed values of such a feature say nothing of the difference, so a test of them alone would miss
the largest change of all. The rule is home-made; docs/assays.md describes it.
"""

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Mask, Vector
from widefold.numerics.moments import observed_moments

PRESENT = 0.75
"""A feature is present in a stratum if this share of its samples have it."""
FALSE_SHARE = 0.01
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 3, 50
LIMIT_QUANTILE = 0.01
DEVIATIONS_BELOW = 4
"""An absent value lies at least this far below the feature's observed ones."""


def with_absences(data: Data) -> Data:
    """Logs, with each sample's limit of detection where a stratum lacks a feature that another has."""
    strata = data.response.strata()
    if len(strata.levels) < 2:
        return data
    # Repeated measurements of one specimen share their gaps, so one stands for all.
    units = data.group.codes if data.group else np.arange(len(data.samples))
    rows = np.unique(units * len(strata.levels) + strata.codes, return_index=True)[1]
    sizes = np.bincount(strata.codes[rows])
    seen = np.zeros((len(sizes), len(data.features)), np.int64)
    ever = np.zeros(seen.shape, bool)
    for row, stratum in enumerate(strata.codes):
        observed = ~np.isnan(data.x[row])
        ever[stratum] |= observed
        seen[stratum] += observed & (row in rows)
    _, mean, variance = observed_moments(data.x)
    x = data.x
    for stratum in range(len(sizes)):
        absent = _absent(stratum, ~ever[stratum], seen, sizes, mean)
        if absent.size:
            x = x.copy() if x is data.x else x
            members = np.flatnonzero(strata.codes == stratum)
            below = mean[absent] - DEVIATIONS_BELOW * np.sqrt(variance[absent])
            x[np.ix_(members, absent)] = np.minimum.outer([_limit(data.x[at]) for at in members], below)
    return data if x is data.x else data.with_matrix(x, data.features)


def _limit(sample: Vector) -> float:
    observed = sample[~np.isnan(sample)]
    return float(np.quantile(observed, LIMIT_QUANTILE)) if observed.size else np.nan


def _absent(stratum: int, never: Mask, seen: Indices, sizes: Indices, mean: Vector) -> Indices:
    """Of the features that the stratum never has, those that neither faintness nor chance explains."""
    lacking = never & (seen >= PRESENT * sizes[:, None]).any(axis=0)
    if not lacking.any() or lacking.all():
        return np.arange(0)
    visible = _among_fainter(seen[stratum] / sizes[stratum], mean, ~lacking) >= PRESENT
    # The chance that a feature's gaps, falling at random, would cover the stratum.
    observed, total = seen.sum(axis=0), sizes.sum()
    steps = np.arange(sizes[stratum])
    chance = np.prod((total - np.arange(total + 1)[:, None] - steps).clip(0) / (total - steps), axis=1)[
        observed
    ]
    candidates = np.flatnonzero(lacking & visible)
    others = chance[visible & ~lacking & (observed >= PRESENT * np.delete(sizes, stratum).min())]
    for cut in np.unique(chance[candidates])[::-1]:
        found = candidates[chance[candidates] <= cut]
        if cut + others[others <= cut].sum() <= FALSE_SHARE * len(found):
            return found
    return np.arange(0)


def _among_fainter(values: Vector, mean: Vector, usable: Mask) -> Vector:
    """For each feature, the average value of the usable ones just below it in mean, or else of the lowest."""
    order = np.flatnonzero(usable)[np.argsort(mean[usable])]
    width = int(np.clip(len(order) // 20, min(FEWEST_NEIGHBOURS, len(order)), MOST_NEIGHBOURS))
    averages = np.convolve(values[order], np.full(width, 1 / width), "valid")
    return averages[(mean[order].searchsorted(mean) - width).clip(0)]
