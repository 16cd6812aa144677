"""How a matrix is held. Whatever that is, it hands out blocks of float64."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, frozen

Part: TypeAlias = Indices | slice
ALL = slice(None)


class Storage(ABC):
    """Samples by features."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def block(self, rows: Part, columns: Part) -> Matrix:
        """These values, with NaN for the missing ones. It may be a view, which must not be written to."""


class Dense(Storage):
    def __init__(self, values: Any) -> None:
        self._values = frozen(values, np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._values), self._values.shape[1]

    def block(self, rows: Part, columns: Part) -> Matrix:
        if isinstance(columns, slice):
            return self._values[rows, columns]
        return self._values.take(columns, axis=1)[rows]
