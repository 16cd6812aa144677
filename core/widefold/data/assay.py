"""What the values of a matrix are: their scale, and what stands for a missing one."""

from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict

from widefold.numerics.arrays import Matrix
from widefold.numerics.blocks import WORKING_CELLS, runs_within

AssayName = Literal["counts", "tpm", "log-counts", "intensities", "log", "beta", "proportions", "genotypes"]
"""Each is also a scale, which a step may take or give."""

ASSAYS: tuple[AssayName, ...] = get_args(AssayName)
LOG_SCALES = ("log", "log-counts")
RAW_SCALES = ("counts", "tpm", "intensities", "proportions")
"""On these, effects multiply."""
TITLES = {
    "counts": "counts",
    "tpm": "normalized counts, such as TPM or FPKM",
    "log-counts": "logarithms of counts",
    "intensities": "raw intensities or concentrations",
    "log": "logs, or values that need no logarithm",
    "beta": "methylation betas",
    "proportions": "proportions of a whole",
    "genotypes": "genotypes",
}


class Assay(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: AssayName
    missing: tuple[float, ...] = ()
    """The numbers that stand for a missing value."""
    evidence: str = ""
    """Why the values were taken for this; empty if the workflow says so."""
    rival: AssayName | None = None
    """What else they may be, if the evidence is split."""
    narrow: bool = False
    """Whether they span so small a range that they can do without a logarithm."""
    missing_in_tests: tuple[float, ...] = ()
    """The numbers that stand for a missing value, but were kept since the model's steps take no gaps."""

    @property
    def title(self) -> str:
        return TITLES[self.name]

    @property
    def has_detection_limit(self) -> bool:
        """Whether a value may be missing because it is low."""
        return self.name in ("intensities", "log")

    def with_gaps(self, x: Matrix) -> Matrix:
        """With NaN for the numbers that stand for a missing value. `x` is copied only if it has any."""
        marked = x
        for rows in runs_within(WORKING_CELLS, len(x), x.shape[1]) if self.missing else ():
            if (gaps := np.isin(x[rows], self.missing)).any():
                marked = x.copy() if marked is x else marked
                marked[rows][gaps] = np.nan
        return marked

    def missing_in_words(self) -> str:
        """A sentence to follow another, or nothing."""
        codes = ", ".join(f"{code:g}" for code in self.missing[:3]) + " or the like" * (len(self.missing) > 3)
        return f" A value of {codes} is read as missing." if codes else ""
