"""scikit-learn's arguments as the data that methods receive."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import Matrix, Names, as_names
from widefold.numerics.factor import Factor
from widefold.outcomes.labels import Labels
from widefold.samples.sheet import as_text
from widefold.study.audit import groups_with_copies


def unlabelled(x: Matrix, features: Names, batch: ArrayLike | None, seed: int = 0) -> Data:
    samples = as_names([f"row {row}" for row in range(len(x))])
    return Data(x, samples, features, batch=_factor("batch", batch, len(x)), seed=seed)


def labelled(data: Data, y: NDArray[Any], numeric: bool, group: ArrayLike | None) -> Data:
    """Class codes follow `np.unique(y)`, as an estimator's `classes_` does."""
    classes, values = (np.array([]), y) if numeric else np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise InputError("y holds only one class. Two are needed.")
    units, _ = groups_with_copies(data.x, data.samples, _factor("group", group, len(y)))
    batches = data.batch.codes if data.batch else np.zeros(len(y), np.int64)
    groups = units.codes if units else np.arange(len(y))
    labels = Labels(values[None], tuple(map(str, classes)), batches, groups, data.seed)
    return replace(data, labels=labels, group=units)


def _factor(role: str, values: ArrayLike | None, count: int) -> Factor | None:
    if values is None:
        return None
    column = np.asarray(values, dtype=object)
    if column.shape != (count,):
        raise InputError(f"{role} has shape {column.shape}. Give one value for each of the {count} samples.")
    names = [as_text(value) for value in column]
    if "" in names:
        raise InputError(f"{role} is missing in row {names.index('')}. Fill it in.")
    return Factor.of(names)
