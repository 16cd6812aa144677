"""The minimum covariance determinant: the mean and spread of the tightest majority of the samples."""

import numpy as np
from scipy.special import chdtri, fdtri

from widefold import Indices, Mask, Matrix, Vector

TAIL = 0.025
STARTS, FINALISTS = 250, 10
BLOCKS = 10
"""Starts and directions are taken in this many blocks, to save memory."""
FIRST_STEPS, MOST_STEPS = 2, 100
RIDGE = 1e-12


def univariate_mcd(values: Matrix, kept: int) -> tuple[Vector, Vector]:
    """Each row's location and scale, from its tightest `kept` values and then from all that agree."""
    count = values.shape[1]
    ordered = np.sort(values, axis=1)
    pivot = ordered[:, count - kept, None].copy()
    ordered -= pivot
    sums, squares = _window_sums(ordered, kept), _window_sums(ordered**2, kept)
    tightest = (squares - sums**2 / kept).argmin(axis=1)[:, None]
    deviations = (ordered - np.take_along_axis(sums, tightest, axis=1) / kept) ** 2
    agree = _agreeing(deviations, kept, 1, float(chdtri(1, TAIL)))
    return pivot[:, 0] + ordered.mean(axis=1, where=agree), ordered.std(axis=1, where=agree, ddof=1)


def _window_sums(values: Matrix, width: int) -> Matrix:
    """Summed outward from a place that every window holds, so that no wild value is ever subtracted."""
    split = values.shape[1] - width
    sums = np.cumsum(values[:, split:], axis=1)[:, width - split - 1 :]
    sums[:, :split] += np.cumsum(values[:, :split][:, ::-1], axis=1)[:, ::-1]
    return sums


def mcd_inliers(points: Matrix, kept: int, rng: np.random.Generator) -> Mask:
    """The points that agree with the tightest `kept`, as the FAST-MCD search finds them."""
    count, width = points.shape
    ridge = RIDGE * (np.median(np.square(points).sum(axis=1)) or np.square(points).mean())
    starts = np.array([rng.choice(count, width + 1, replace=False) for _ in range(STARTS)])
    tried = [_concentrate(points, block, kept, ridge, FIRST_STEPS) for block in np.split(starts, BLOCKS)]
    members, volumes = (np.concatenate(parts) for parts in zip(*tried, strict=True))
    members, volumes = _concentrate(points, members[volumes.argsort()[:FINALISTS]], kept, ridge, MOST_STEPS)
    distances = _mahalanobis(points, members[volumes.argmin(), None], ridge)[0][0]
    # Hotelling's limit for a further point allows for a covariance from few samples.
    limit = width * (kept**2 - 1) / (kept * (kept - width)) * fdtri(width, kept - width, 1 - TAIL)
    return _agreeing(distances, kept, width, limit)


def _concentrate(
    points: Matrix, members: Indices, kept: int, ridge: float, steps: int
) -> tuple[Indices, Vector]:
    """Replaces each subset by the `kept` points nearest to it, which never raises its determinant."""
    distances, volumes = _mahalanobis(points, members, ridge)
    for _ in range(steps):
        previous, members = members, np.sort(distances.argpartition(kept - 1)[:, :kept])
        if np.array_equal(previous, members):
            break
        distances, volumes = _mahalanobis(points, members, ridge)
    return members, volumes


def _agreeing(squares: Matrix, kept: int, width: int, limit: float) -> Mask:
    """Within the limit, once the `kept`-th smallest is scaled to its chi-squared quantile."""
    edge = np.partition(squares, kept - 1)[..., kept - 1, None]
    return squares <= edge * max(limit / chdtri(width, 1 - kept / squares.shape[-1]), 1)


def _mahalanobis(points: Matrix, members: Indices, ridge: float) -> tuple[Matrix, Vector]:
    """For each subset, every point's squared distance, and the log determinant."""
    subsets = points[members]
    means = subsets.mean(axis=1, keepdims=True)
    subsets -= means
    variances, axes = np.linalg.eigh(subsets.swapaxes(1, 2) @ subsets / subsets.shape[1])
    variances = np.maximum(variances, np.maximum(ridge, RIDGE * variances[:, -1:]))
    whitened = (points - means) @ (axes / np.sqrt(variances)[:, None])
    return np.einsum("sik,sik->si", whitened, whitened), np.log(variances).sum(axis=1)
