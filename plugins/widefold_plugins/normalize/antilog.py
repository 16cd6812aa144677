import numpy as np
from pydantic import Field

from widefold import LOG_SCALES, Data, InputError, Matrix, Normalizer, State
from widefold_plugins.normalize.cells import first_cell

LARGEST_POWER = 300


class Antilog(Normalizer):
    """Undoes the logarithm of logged counts, so that their depth can be corrected.

    No shift of log(count + 1) corrects for depth, since the 1 weighs more in a shallow sample. Put
    normalize.filter and normalize.cpm after this step.
    """

    name = "normalize.antilog"
    title = "reversal of the logarithm"
    separable = True
    per_feature = True
    feature_arrays = ()
    accepts_missing = True
    takes_scales = LOG_SCALES
    gives_scale = "tpm"

    base: float = Field(2, gt=1)
    """The base of the logarithm."""
    offset: float = Field(1, ge=0)
    """What was added before the logarithm."""

    def fit(self, data: Data) -> State:
        return {}

    def apply(self, state: State, data: Data) -> Matrix:
        values = data.x * np.log2(self.base)
        if (huge := values > LARGEST_POWER).any():
            raise InputError(f"{first_cell(data, huge)}, which is too large for a logarithm. Correct it.")
        np.exp2(values, out=values)
        values -= self.offset
        return values.clip(0, out=values)
