"""scikit-learn's arguments as the data that methods receive."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.numerics.arrays import Matrix, Names, as_names
from widefold.numerics.factor import Factor
from widefold.outcomes.known import OUTCOMES
from widefold.samples.covariates import Covariate, Covariates
from widefold.samples.sheet import as_text
from widefold.study import relatives
from widefold.study.objects import sheet_of


def split_off(x: Any, names: Sequence[str]) -> tuple[Any, dict[str, Any]]:
    """A data frame's features, and those of its columns that have one of these names, in any letter case."""
    if not isinstance(x, pd.DataFrame):
        return x, {}
    wanted = {name.casefold(): name for name in names}
    found = {column: wanted[key] for column in x.columns if (key := str(column).casefold()) in wanted}
    return x.drop(columns=list(found)), {name: x[column] for column, name in found.items()}


def unlabelled(x: Matrix, features: Names, batch: ArrayLike | None, seed: int = 0) -> Data:
    samples = as_names([f"row {row}" for row in range(len(x))])
    return Data(x, samples, features, batch=_factor("batch", batch, len(x)), seed=seed)


def labelled(data: Data, y: NDArray[Any], response_type: str, group: ArrayLike | None) -> Data:
    outcome, values = OUTCOMES[response_type].of_array(y)
    groups, _ = relatives.groups_with_copies(data.x, data.samples, _factor("group", group, len(y)))
    return relatives.labelled(replace(data, group=groups), outcome, values)[0]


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


def as_times(y: Any) -> Matrix | None:
    """Times and events, from two such columns or from scikit-survival's array, which has the event first."""
    array = np.asarray(y)
    if array.dtype.names:
        return np.column_stack([array[name] for name in array.dtype.names[::-1]]).astype(np.float64)
    return array if array.shape[1:] == (2,) else None


def with_covariates(data: Data, given: Any, needed: Sequence[str], codings: Sequence[Covariate] = ()) -> Data:
    """`given` is a data frame, or a dictionary of columns. Without `needed`, all its columns are taken."""
    if given is None:
        if needed:
            raise InputError(
                f"it needs each sample's {listed(needed)}. Pass covariates= to this call, "
                "or give X as a data frame with those columns."
            )
        return data
    sheet = sheet_of(given, "covariates")
    if sheet.length != len(data.samples):
        raise InputError(
            f"covariates has {sheet.length} rows. Give one for each of the {len(data.samples)} samples."
        )
    names = needed or list(map(str, given))
    codings = codings or [Covariate.of(sheet, data.samples, name) for name in names]
    return replace(data, covariates=Covariates.read(codings, sheet, data.samples))
