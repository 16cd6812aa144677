"""The geometric median: the point with the least summed distance to the samples."""

import numpy as np

from widefold import Matrix, Vector

MOST_STEPS = 5000


def geometric_median(points: Matrix) -> Vector:
    """Weiszfeld's iteration, with Vardi and Zhang's guard for a centre that lands on a sample."""
    centre = points.mean(axis=0)
    coincident = 1e-12 * np.median(np.linalg.norm(points - centre, axis=1))
    for _ in range(MOST_STEPS):
        offsets = points - centre
        distances = np.linalg.norm(offsets, axis=1)
        apart = distances > coincident
        weights = 1 / distances[apart]
        pull, held = weights @ offsets[apart], np.count_nonzero(~apart)
        if (strength := np.linalg.norm(pull)) <= held + 1e-10 * len(points):
            break
        centre = centre + (1 - held / strength) * pull / weights.sum()
    return centre
