"""Each sample's overall level, judged by the features that change least.

A state holds those features' "columns" and their mean logs, the "reference".
"""

import numpy as np

from widefold import Indices, Matrix, State, Vector
from widefold.numerics import column_medians, observed_moments

# More would make a sample's level no surer, to speak of.
MOST_FEATURES_READ = 5_000
FEWEST_CANDIDATES = 20
NEARLY_COMPLETE = 0.9


def steady_features(x: Matrix, logs: bool) -> State:
    """The steadier half of the features that are seldom missing. "noise" is a typical one's deviation."""
    columns, values = movable_logs(x, logs)
    observed, mean, variance = observed_moments(values)
    candidates = _most_complete(observed * (variance > 0))
    values = values.take(candidates, axis=1)
    values -= _row_medians(values - mean[candidates])[:, None]
    _, mean, variance = observed_moments(values)
    steady = np.sort(np.argsort(variance, kind="stable")[: (len(variance) + 1) // 2])
    noise = np.sqrt(np.median(variance) if variance.size else 0.0)
    return {"columns": columns[candidates[steady]], "reference": mean[steady], "noise": noise}


def sample_levels(state: State, x: Matrix, logs: bool) -> Vector:
    """The median deviation of each sample's logs; 0 if it has none of the steady features."""
    return _row_medians(_logs_of(x, state["columns"], logs) - state["reference"])


def movable_logs(x: Matrix, logs: bool) -> tuple[Indices, Matrix]:
    """Evenly spaced columns and their logs, less any at the floor, which do not move with their sample."""
    columns = np.arange(0, x.shape[1], (x.shape[1] - 1) // MOST_FEATURES_READ + 1)
    values = _logs_of(x, columns, logs)
    if logs:
        values[values == np.fmin.reduce(values, axis=1, keepdims=True)] = np.nan
    return columns, values


def _logs_of(x: Matrix, columns: Indices, logs: bool) -> Matrix:
    """A copy of these columns. Raw values are logged in base 2, and are missing unless positive."""
    values = x.take(columns, axis=1)
    if logs:
        return values
    values[values <= 0] = np.nan
    return np.log2(values, out=values)


def _most_complete(observed: Vector) -> Indices:
    """Of a feature with many gaps, only the higher values may have been seen."""
    ordered = np.sort(observed[observed > 0])
    if not ordered.size:
        return np.arange(0)
    wanted = max(np.median(ordered), NEARLY_COMPLETE * ordered[-1])
    return np.flatnonzero(observed >= min(wanted, ordered[-FEWEST_CANDIDATES:][0]))


def _row_medians(values: Matrix) -> Vector:
    return np.nan_to_num(column_medians(values.T)) if values.size else np.zeros(len(values))
