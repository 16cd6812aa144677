"""Small views of the matrix on its way through the final fit, which spare observers repeating the steps."""

from dataclasses import dataclass

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Names

MOST_CELLS = 2_000_000
FEWEST_FEATURES = 200
SIGNATURE_KEPT = 100


@dataclass
class Previews:
    """Each has every sample."""

    prepared: Data
    """An even spread of the features, after normalizing and batch adjustment."""
    around_batch_step: tuple[Data, Data] | None = None
    """An even spread of the features that the batch step received, and of what it gave."""
    signature: Data | None = None
    """The signature's first features, most important first."""


def spread_of(data: Data) -> Data:
    count, most = len(data.features), max(MOST_CELLS // len(data.samples), FEWEST_FEATURES)
    return data if count <= most else data.columns(np.linspace(0, count - 1, most).astype(np.int64))


def head_of(signature: Names, data: Data) -> Data:
    names = signature[:SIGNATURE_KEPT]
    wanted = set(names)
    column_of = {name: column for column, name in enumerate(data.features) if name in wanted}
    return data.columns(np.array([column_of[name] for name in names], np.int64))
