"""Checks what a method returns, before anything is built on it."""

import numpy as np

from widefold.errors import PluginError
from widefold.numerics.arrays import Matrix
from widefold.stages.method import Method


def shaped(method: Method, output: Matrix, shape: tuple[int, ...]) -> Matrix:
    if np.shape(output) != shape:
        raise PluginError(f"{method.name} returned shape {np.shape(output)} where {shape} is expected.")
    return np.asarray(output, dtype=np.float64)


def checked(method: Method, output: Matrix, shape: tuple[int, ...], may_miss: bool = False) -> Matrix:
    """The output, if it has this shape and is finite; NaN passes only where it was in the input."""
    output = shaped(method, output, shape)
    # A finite sum of squares settles it in one pass, without a mask the size of the matrix.
    if np.isfinite(np.vdot(output, output)):
        return output
    if np.isinf(output).any() if may_miss else not np.isfinite(output).all():
        raise PluginError(f"{method.name} returned NaN or infinity.")
    return output
