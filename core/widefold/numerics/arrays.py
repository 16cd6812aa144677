"""Names for the arrays that cross the plugin interface."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Matrix: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = NDArray[np.object_]

State: TypeAlias = dict[str, NDArray[Any]]
"""What a method learned: named arrays of numbers or fixed-width text."""

Table: TypeAlias = dict[str, NDArray[Any]]
"""Named columns of one length."""


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A read-only view in C order: methods cannot write to it, and numba compiles for one layout."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def as_names(values: ArrayLike) -> Names:
    return np.asarray(values, dtype=object)
