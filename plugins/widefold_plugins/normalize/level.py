from typing import Any

import numpy as np

from widefold import LOG_SCALES, RAW_SCALES, Data, Indices, Matrix, Normalizer, State
from widefold_plugins.solvers.levels import sample_levels, steady_features


class Level(Normalizer):
    """Brings samples to one level, where their loading, dilution or brightness differs.

    A sample's level is its median deviation from the training means, over the steadier half of the
    features that are seldom missing. So features that really change, even all one way, do not move the
    others. It takes gaps, and suits small panels. It erases a real shift of most of the features. On
    raw values it is probabilistic quotient normalization. A new sample needs the steady features.
    """

    name = "normalize.level"
    title = "median normalization on the steadier features"
    citation = "after Dieterle, Ross, Schlotterbeck and Senn (2006), Analytical Chemistry 78:4281"
    accepts_missing = True

    logs: bool = True
    """Whether the values are logs, which are shifted. Raw values are divided."""

    @property
    def takes_scales(self) -> tuple[str, ...]:  # type: ignore[override]
        return LOG_SCALES if self.logs else RAW_SCALES

    def fit(self, data: Data) -> State:
        return steady_features(data.x, self.logs)

    def apply(self, state: State, data: Data) -> Matrix:
        levels = sample_levels(state, data.x, self.logs)[:, None]
        return data.x - levels if self.logs else data.x * np.exp2(-levels)

    def narrowed(self, state: State, columns: Indices) -> tuple[State, Indices]:
        read = np.union1d(columns, state["columns"])
        return state | {"columns": read.searchsorted(state["columns"])}, read

    def describe(self, state: State) -> dict[str, Any]:
        return {"steady_features": len(state["columns"])}
