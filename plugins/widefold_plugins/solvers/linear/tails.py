"""The upper tail of a sum of squared scores."""

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, fdtri

from widefold import Vector

SMALLEST_P = 1e-300
FARTHEST = 1200
"""On the straightened scale, where the tail is still above SMALLEST_P."""
PIECES = 128
NODES = np.cos(np.pi * (np.arange(8) + 0.5) / 8) / 2
TO_POLYNOMIAL = np.linalg.inv(np.vander(NODES))


def upper_tail(gain: Vector, count: int, dof: float) -> Vector:
    """For `count` scores: an F tail, or a chi-square tail if the variance is known.

    A long vector is read off polynomials through exact values, which is much faster and
    good to ten digits.
    """
    if gain.size < 3 * PIECES * len(NODES):
        return _exact(gain, count, dof)
    roots = np.sqrt(straightened(gain, dof))
    step = np.clip(roots.max(), 1, np.sqrt(FARTHEST)) / PIECES * (1 + 1e-9)
    exact = _exact(unstraightened(((np.arange(PIECES) + 0.5 + NODES[:, None]) * step) ** 2, dof), count, dof)
    roots /= step
    beyond = roots >= PIECES
    roots[beyond] = 0
    piece, logs = roots.astype(int), np.zeros(gain.shape)
    roots -= piece + 0.5
    for coefficients in TO_POLYNOMIAL @ np.log(exact.clip(SMALLEST_P)):
        logs *= roots
        logs += coefficients[piece]
    tail = np.exp(logs.clip(None, 0))
    tail[beyond] = _exact(gain[beyond], count, dof)
    return tail


def straightened(gain: Vector, dof: float) -> Vector:
    """The scale on which the logarithm of the tail is close to a line."""
    return gain if np.isinf(dof) else dof * np.log1p(gain / dof)


def unstraightened(values: Vector, dof: float) -> Vector:
    return values if np.isinf(dof) else dof * np.expm1(values / dof)


def _exact(gain: Vector, count: int, dof: float) -> Vector:
    return chdtrc(count, gain) if np.isinf(dof) else fdtrc(count, dof, gain / count)


def critical_gain(p: float, count: int, dof: float) -> float:
    """The gain that has this upper tail."""
    return float(chdtri(count, p) if np.isinf(dof) else count * fdtri(count, dof, 1 - p))
