import numpy as np
from pydantic import Field

from widefold import RAW_SCALES, Bulk, Data, InputError, Matrix, Normalizer, State
from widefold_plugins.normalize.cells import first_cell


class Log(Normalizer):
    """Logarithms, for raw intensities and concentrations.

    Use it first when effects multiply, as they do for most raw measurements. A workflow may not use it
    on values that are logs already. Missing values stay missing.
    """

    name = "normalize.log"
    title = "log transformation"
    separable = True
    per_feature = True
    feature_arrays = ()
    accepts_missing = True
    takes_scales = (*RAW_SCALES, "beta", "genotypes")
    gives_scale = "log"

    base: float = Field(2, gt=1)
    """The base of the logarithm."""
    offset: float = Field(1, ge=0)
    """Added first, so that zeros have a logarithm. Keep it small beside the typical value."""
    floor: float | None = Field(None, ge=0)
    """Raise smaller values to this, as for background-corrected intensities that go negative."""

    def fit(self, data: Data) -> State:
        # A bare array may be anything.
        if self.floor and data.assay and 0 < (median := Bulk(data.x).median) < self.floor / 2:
            raise InputError(
                f"floor = {self.floor:g} would flatten most of the values: half the positive ones are below "
                f"{median:.3g}. Lower the floor, or remove this step."
            )
        return {}

    def apply(self, state: State, data: Data) -> Matrix:
        x = data.x if self.floor is None else np.maximum(data.x, self.floor)
        if (invalid := x < 0 if self.offset else x <= 0).any():
            raise InputError(
                f"{first_cell(data, invalid)}, which has no logarithm. "
                "Remove this step if the values are logs already, or set floor = 1."
            )
        logs = np.add(x, self.offset, out=None if self.floor is None else x)
        np.log(logs, out=logs)
        logs /= np.log(self.base)
        return logs
