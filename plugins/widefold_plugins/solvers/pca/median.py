"""The geometric median, which is the point with the least summed distance to the samples, and the MAD."""

import logging

import numpy as np

from widefold import Matrix, Vector
from widefold.numerics import reciprocal
from widefold_plugins.solvers.pca.space import squared_distances

MOST_STEPS = 5000
MAD_TO_SD = 1.4826
COINCIDENT = 1e-9
"""Points closer than this share of the typical radius differ only by rounding."""


def geometric_median(points: Matrix) -> Vector:
    """Weiszfeld's iteration, with Vardi and Zhang's guard for a centre that lands on a sample."""
    centre = np.median(points, axis=0)
    coincident = COINCIDENT * np.median(radii(points, centre))
    for _ in range(MOST_STEPS):
        distances = radii(points, centre)
        apart = distances > coincident
        weights = reciprocal(distances * apart)
        pull, held = weights @ points - weights.sum() * centre, np.count_nonzero(~apart)
        if (strength := np.linalg.norm(pull)) <= held + 1e-10 * len(points):
            return centre
        centre = centre + (1 - held / strength) * pull / weights.sum()
    logging.getLogger("widefold").warning(
        "Warning: the geometric median converged slowly, and is approximate."
    )
    return centre


def radii(points: Matrix, centre: Vector) -> Vector:
    return np.sqrt(squared_distances(points, centre))


def spatial_signs(points: Matrix, centre: Vector) -> Matrix:
    """Each point's direction from the centre; zero for a point at the centre."""
    distances, signs = radii(points, centre), points - centre
    signs *= reciprocal(distances * (distances > COINCIDENT * np.median(distances)))[:, None]
    return signs


def mad(values: Matrix) -> Vector:
    return MAD_TO_SD * np.median(np.abs(values - np.median(values, axis=0)), axis=0)
