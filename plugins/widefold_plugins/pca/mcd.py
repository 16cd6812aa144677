"""The minimum covariance determinant: the mean and spread of the tightest majority of the samples."""

import numpy as np
from scipy.special import chdtri, fdtri

from widefold import Mask, Matrix, Vector

TAIL = 0.025
STARTS, FINALISTS = 250, 10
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
    agree = _agreeing(deviations, kept, 1, chdtri(1, TAIL))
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
    members = np.array([rng.choice(count, min(width + 1, count), replace=False) for _ in range(STARTS)])
    previous = np.inf
    for step in range(MOST_STEPS):
        distances, volumes = _mahalanobis(points, points[members], ridge)
        best = np.argsort(volumes, kind="stable")[: FINALISTS if step >= FIRST_STEPS else STARTS]
        members = np.sort(distances[best].argpartition(kept - 1, axis=1)[:, :kept], axis=1)
        if step > FIRST_STEPS and volumes[best].sum() >= previous:
            break
        previous = volumes[best].sum()
    # Hotelling's limit for a further point allows for a covariance from few samples.
    limit = width * (kept**2 - 1) / (kept * (kept - width)) * fdtri(width, kept - width, 1 - TAIL)
    return _agreeing(distances[best[0]], kept, width, limit)


def _agreeing(squares: Matrix, kept: int, width: int, limit: float) -> Mask:
    """Within the limit, once the `kept`-th smallest is scaled to its chi-squared quantile."""
    edge = np.partition(squares, kept - 1)[..., kept - 1, None]
    return squares <= edge * max(limit / chdtri(width, 1 - kept / squares.shape[-1]), 1)


def _mahalanobis(points: Matrix, subsets: Matrix, ridge: float) -> tuple[Matrix, Vector]:
    """For each subset, every point's squared distance, and the log determinant."""
    means = subsets.mean(axis=1, keepdims=True)
    subsets = subsets - means
    variances, axes = np.linalg.eigh(subsets.swapaxes(1, 2) @ subsets / subsets.shape[1])
    variances = np.maximum(variances, np.maximum(ridge, RIDGE * variances[:, -1:]))
    whitened = (points - means) @ (axes / np.sqrt(variances)[:, None])
    return np.einsum("sik,sik->si", whitened, whitened), np.log(variances).sum(axis=1)
