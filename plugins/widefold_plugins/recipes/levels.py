"""Whether the samples need bringing to one level. If not, a signature needs only its own features."""

import numpy as np
from scipy.special import fdtrc

from widefold import Data, Vector
from widefold.numerics import observed_moments
from widefold_plugins.solvers.levels import movable_logs, sample_levels, steady_features

FEWEST_STEADY_FEATURES = 5
# In units of a typical feature's noise.
NOTABLE_SPREAD = 0.5
# In units of a feature's standard error, so by this much every test statistic would be moved.
NOTABLE_BIAS = 0.5
SIGNIFICANCE = 0.001


def levels_differ(data: Data, logs: bool) -> bool:
    state = steady_features(data.x, logs)
    steady, noise = len(state["columns"]), float(state["noise"])
    levels = sample_levels(state, data.x, logs)
    return steady >= FEWEST_STEADY_FEATURES and _differ(levels, noise, steady, data)


def look_normalized(data: Data) -> bool:
    """Whether the samples' mean logs agree, as they do after quantile normalization or centring."""
    values = movable_logs(data.x, logs=True)[1]
    means = observed_moments((values - observed_moments(values)[1]).T.copy())[1]
    state = steady_features(data.x, logs=True)
    return not _differ(means, float(state["noise"]), max(len(state["columns"]), 1), data)


def _differ(levels: Vector, noise: float, features: int, data: Data) -> bool:
    """Much, or a little but along with the response, which would make every feature seem to follow it."""
    # The batch step and the tests' models see to the levels of whole batches.
    batches = data.batch.codes if data.batch else np.zeros(len(levels), np.int64)
    levels = levels - (np.bincount(batches, levels) / np.bincount(batches).clip(1))[batches]
    if levels.var() > noise**2 * (NOTABLE_SPREAD**2 + np.pi / features):
        return True
    contrasts = data.response.contrasts()[0]
    explained, dof = np.sum((contrasts @ levels) ** 2), len(levels) - len(contrasts) - 1
    if dof < 1 or explained <= (NOTABLE_BIAS * noise) ** 2:
        return False
    unexplained = max(levels @ levels - explained, 1e-12 * explained)
    return bool(fdtrc(len(contrasts), dof, explained / len(contrasts) / (unexplained / dof)) < SIGNIFICANCE)
