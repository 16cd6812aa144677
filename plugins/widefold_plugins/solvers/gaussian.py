"""The Gaussian kernel, and functions that are sums of it."""

import numpy as np

from widefold import Matrix, State
from widefold_plugins.solvers.scaling import scaled


def usual_gamma(centred: Matrix) -> float:
    """One over the features' summed variances, at which a typical pair has the kernel exp(-2)."""
    return len(centred) / (float(np.vdot(centred, centred)) or 1.0)


def gaussian(z: Matrix, support: Matrix, gamma: float) -> Matrix:
    """exp(-gamma * squared distance), for each row of `z` by each row of `support`."""
    distances = np.vecdot(z, z)[:, None] + np.vecdot(support, support) - 2 * (z @ support.T)
    return np.exp(-gamma * distances.clip(0))


def expansion_values(state: State, x: Matrix) -> Matrix:
    """Samples by functions, for a state with a scaling, support, gamma, coefficients and intercepts."""
    kernel = gaussian(scaled(state, x), state["support"], float(state["gamma"]))
    return kernel @ state["coefficients"].T + state["intercepts"]
