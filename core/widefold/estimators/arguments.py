"""scikit-learn's arguments as the data that methods receive."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import Matrix, Names, as_names
from widefold.numerics.factor import Factor
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.labels import Labels
from widefold.samples.sheet import as_text
from widefold.samples.units import Units
from widefold.study.audit import groups_with_copies


def unlabelled(x: Matrix, features: Names, batch: ArrayLike | None, seed: int = 0) -> Data:
    samples = as_names([f"row {row}" for row in range(len(x))])
    return Data(x, samples, features, batch=_factor("batch", batch, len(x)), seed=seed)


def labelled(data: Data, y: NDArray[Any], response_type: str, group: ArrayLike | None) -> Data:
    outcome, values = OUTCOMES[response_type].of_array(y)
    groups, _ = groups_with_copies(data.x, data.samples, _factor("group", group, len(y)))
    labels = Labels(values[None], outcome, Units.of(len(y), data.batch, groups, data.seed))
    return replace(data, labels=labels, group=groups)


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
