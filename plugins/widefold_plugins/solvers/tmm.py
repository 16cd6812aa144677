"""The trimmed mean of log ratios, which corrects a library's size (Robinson and Oshlack 2010)."""

import numpy as np

from widefold import Mask, Matrix, Vector
from widefold_plugins.solvers.levels import steady_features

# The shares that TMM trims from each end.
RATIO_TRIM = 0.3
ABUNDANCE_TRIM = 0.05


def reference_sample(counts: Matrix, totals: Vector, steady: bool) -> Vector:
    """TMM passes over the features that its reference lacks, so a `steady` one has only the steadier half."""
    reference = _typical_sample(counts, totals)
    if not steady:
        return reference
    return reference * np.isin(np.arange(len(reference)), steady_features(counts, logs=False)["columns"])


def _typical_sample(counts: Matrix, totals: Vector) -> Vector:
    """The sample whose upper quartile is the most typical; in sparse data, the best covered."""
    rows, seen = np.flatnonzero(totals), counts.any(axis=0)
    quartiles = np.array([np.quantile(np.sort(counts[row][seen]), 0.75) for row in rows]) / totals[rows]
    if np.median(quartiles) == 0:
        return counts[np.argmax([np.sqrt(sample).sum() for sample in counts])]
    return counts[rows[np.abs(quartiles - quartiles.mean()).argmin()]]


def tmm_factor(sample: Vector, reference: Vector) -> float:
    total, reference_total = sample.sum(), reference.sum()
    shared = np.flatnonzero((sample > 0) & (reference > 0))
    if len(shared) < 2:
        return 1.0
    share, reference_share = sample[shared] / total, reference[shared] / reference_total
    ratios, abundances = np.log2(share / reference_share), np.log2(share) + np.log2(reference_share)
    kept = np.flatnonzero(_middle(ratios, RATIO_TRIM) & _middle(abundances, ABUNDANCE_TRIM))
    variances = (1 / share[kept] - 1) / total + (1 / reference_share[kept] - 1) / reference_total
    return float(2 ** np.average(ratios[kept], weights=1 / variances)) if kept.size else 1.0


def _middle(values: Vector, trim: float) -> Mask:
    """What trimming leaves. A run of ties stays or goes together, by its middle rank."""
    ordered, cut = np.sort(values), int(len(values) * trim)
    first, last = cut, len(values) - 1 - cut
    low, high = edges = ordered[[first, last]]
    middle_ranks = (ordered.searchsorted(edges, "left") + ordered.searchsorted(edges, "right") - 1) / 2
    above = values >= low if middle_ranks[0] >= first else values > low
    return above & (values <= high if middle_ranks[1] <= last else values < high)
