"""The outlier map, with cut-offs that hold for samples that the fit has not seen.

With far more features than samples, each component contains a little of every training sample's
noise, so training samples lie closer to the components than any new one will. Their distances are
therefore taken as if they were held out. Scores need no such care, since those of new samples shrink.
"""

import math
from statistics import NormalDist

import numpy as np

from widefold import Matrix, State, Vector
from widefold.numerics import reciprocal
from widefold_plugins.solvers.pca.median import mad
from widefold_plugins.solvers.pca.space import SampleSpace, squared_distances

GROSS_RATIO, GROSS_MADS = 2.0, 5.0
"""A sample past both, in orthogonal distance, has no say in the cut-offs however many are like it."""
MARGIN_FOR_NEW = 1.1
"""Earlier steps, too, fit their training samples best. A new one may always lie this far past the median."""
ROUNDING = 1e-6
SMALL_SAMPLE = 8.0
"""About n times the variance of an estimated cut-off, for normal values of variance one."""


def held_out_distances(space: SampleSpace, centre: Vector, axes: Matrix, scores: Matrix) -> Vector:
    """Each sample's orthogonal distance, once its own term is out of the centre and the axes.

    Both are sums of the samples. As with a regression's deleted residuals, no refit is needed.
    """
    terms = space.coefficients(np.column_stack([centre, axes]))
    in_centre, in_axes = (space.origin_weights + terms[:, 0]).clip(0, 0.5), terms[:, 1:]
    stretch, squared_radii = 1 / (1 - in_centre), squared_distances(space.points, centre)
    # The floor gives the right limit for a sample that alone makes up a direction.
    squares = stretch**2 * np.maximum(orthogonal_distances(squared_radii, scores) ** 2, 1e-20 * squared_radii)
    leverage = stretch * (scores * in_axes).sum(axis=1)
    return np.sqrt(squares * reciprocal((1 - leverage) ** 2 + squares * np.square(in_axes).sum(axis=1)))


def orthogonal_distances(squared_radii: Vector, scores: Matrix) -> Vector:
    rest = squared_radii - np.einsum("ij,ij->i", scores, scores)
    return np.sqrt(rest * (rest > ROUNDING**2 * squared_radii))


def calibrate(scores: Matrix, beside: Vector, false_alarms: float, outlier_share: float) -> State:
    """The cut-offs, and the training samples' orthogonal distances as multiples of theirs."""
    least = ROUNDING * np.median(np.hypot(np.linalg.norm(scores, axis=1), beside))
    typical = np.median(beside)
    usual = beside <= max(GROSS_RATIO * typical, typical + GROSS_MADS * float(mad(beside)), least)
    # Spreads and cut-offs reach this far up the order, so a larger group than is left counts as structure.
    covered = math.ceil((1 - outlier_share) * usual.sum() - ROUNDING)
    middle = np.median(scores[usual], axis=0)
    spread = np.sort(np.abs(scores[usual] - middle), axis=0)[covered - 1].clip(least)
    within = score_distances(scores, middle, spread)
    cut_offs = [_cut_off(distances[usual], covered, false_alarms / 2) for distances in (within, beside)]
    spread, limit = spread * cut_offs[0], max(cut_offs[1], least)
    return {
        "score_middle": middle,
        "score_limits": spread,
        "distance_limit": np.array([max(limit, MARGIN_FOR_NEW * typical)]),
        "training_distances": beside * reciprocal(np.array([limit])),
    }


def score_distances(scores: Matrix, middle: Vector, spread: Vector) -> Vector:
    return np.linalg.norm((scores - middle) * reciprocal(spread), axis=1)


def _cut_off(distances: Vector, covered: int, tail: float) -> float:
    """Extends the line through the median and the `covered`-th smallest on a normal quantile plot."""
    rooted, count, quantile = np.sort(distances) ** (2 / 3), len(distances), NormalDist().inv_cdf
    middle = np.median(rooted)
    slope = (rooted[covered - 1] - middle) / max(quantile((covered - 0.375) / (count + 0.25)), ROUNDING)
    return float(middle + slope * quantile(1 - tail) * math.sqrt(1 + SMALL_SAMPLE / count)) ** 1.5 * (
        1 + ROUNDING
    )
