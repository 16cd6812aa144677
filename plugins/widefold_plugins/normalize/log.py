import numpy as np
from pydantic import Field

from widefold import Data, InputError, Matrix, Normalizer, State
from widefold_plugins.normalize.cells import first_cell


class Log(Normalizer):
    """Logarithms, for raw intensities and concentrations.

    Use it first when effects multiply, as they do for most raw measurements. Do not use it on values
    that are logs already. Missing values stay missing.
    """

    name = "normalize.log"
    title = "log transformation"
    separable = True
    per_feature = True
    accepts_missing = True
    gives_scale = "log"

    base: float = Field(2, gt=1)
    """The base of the logarithm."""
    offset: float = Field(1, ge=0)
    """Added first, so that zeros have a logarithm. Keep it small beside the typical value."""
    floor: float | None = Field(None, ge=0)
    """Raise smaller values to this, as for background-corrected intensities that go negative."""

    def fit(self, data: Data) -> State:
        return {}

    def apply(self, state: State, data: Data) -> Matrix:
        x = data.x if self.floor is None else np.maximum(data.x, self.floor)
        if (invalid := x < 0 if self.offset else x <= 0).any():
            raise InputError(
                f"{first_cell(data, invalid)}, which has no logarithm. "
                "Remove this step if the values are logs already, or set floor = 1."
            )
        logs = x + self.offset
        np.log(logs, out=logs)
        logs /= np.log(self.base)
        return logs
