import numpy as np
from pydantic import Field

from widefold import Data, InputError, Matrix, Normalizer, State
from widefold.numerics import column_blocks
from widefold_plugins.normalize.cells import first_cell

# Corrections for batch or probe type push some betas a little past their bounds.
OVERSHOOT = 0.25


class Logit(Normalizer):
    """M-values, log2(beta / (1 - beta)), for methylation betas.

    A beta varies less near 0 and 1 than between them, and an M-value about equally everywhere, as
    tests assume. Missing values stay missing.
    """

    name = "normalize.logit"
    title = "conversion to M-values"
    citation = "Du and others (2010), BMC Bioinformatics 11:587"
    separable = True
    per_feature = True
    feature_arrays = ()
    accepts_missing = True
    takes_scales = ("beta", "proportions")
    gives_scale = "log"

    percent: bool = False
    """Whether the values run to 100, and not to 1."""
    margin: float = Field(0.001, gt=0, lt=0.5)
    """Betas are kept this far from 0 and 1, which have no M-value."""

    def fit(self, data: Data) -> State:
        return {}

    def apply(self, state: State, data: Data) -> Matrix:
        whole, values = 100 if self.percent else 1, np.empty(data.shape)
        for columns in column_blocks(data.shape):
            betas = data.x[:, columns] / whole
            if data.assay and (outside := np.abs(betas - 0.5) > 0.5 + OVERSHOOT).any():
                cell = first_cell(data.columns(columns), outside)
                raise InputError(f"{cell}, which is not between 0 and {whole}. Correct it, or set `percent`.")
            betas.clip(self.margin, 1 - self.margin, out=betas)
            betas /= 1 - betas
            np.log2(betas, out=values[:, columns])
        return values
