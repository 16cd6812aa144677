from typing import Any

import numpy as np
from pydantic import Field

from widefold import RAW_SCALES, Data, InputError, Matrix, Normalizer, State, Vector, listed
from widefold_plugins.normalize.cells import first_cell
from widefold_plugins.solvers.tmm import reference_sample, tmm_factor


class Cpm(Normalizer):
    """Log counts per million, with library sizes corrected by TMM, for raw counts.

    TMM keeps a few abundant features from making all the others look rarer. It compares each sample
    with one reference sample from training, and assumes that most features do not change. Turn it
    off for spots and cells, where most counts are zero. Put normalize.filter before this step, and
    no normalize.log after it. A new sample needs all the features.
    """

    name = "normalize.cpm"
    title = "conversion to log counts per million"
    citation = "Robinson and Oshlack (2010), Genome Biology 11:R25"
    accepts_missing = True
    takes_scales = RAW_SCALES

    tmm: bool = True
    """Correct each sample's total by the trimmed mean of its log ratios to the reference."""
    steady: bool = False
    """Let TMM compare only the steadier features, so that a change all one way does not move the rest."""
    log: bool = True
    """Give base 2 logarithms."""
    prior_count: float = Field(2, gt=0)
    """Added before the logarithm to a sample of average depth, and in proportion to the others."""

    @property
    def gives_scale(self) -> str:  # type: ignore[override]
        return "log-counts" if self.log else "tpm"

    def fit(self, data: Data) -> State:
        counts = _counts(data)
        totals = counts.sum(axis=1)
        counted = totals > 0
        if not counted.any():
            raise InputError("every count is zero. Check the matrix.")
        state = {"reference": reference_sample(counts, totals, self.steady)} if self.tmm else {}
        factors = self._factors(state, counts)[counted]
        centre = np.exp(np.log(factors).mean())
        return state | {
            "centre": centre,
            "factors": factors / centre,
            "mean_size": (totals[counted] * factors / centre).mean(),
            "empty": data.samples[~counted].astype(str),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        counts = _counts(data)
        sizes = counts.sum(axis=1) * self._factors(state, counts) / state["centre"]
        cpm = data.x / np.where(sizes > 0, sizes / 1e6, 1)[:, None]
        if self.log:
            # Adding the prior last gives every zero exactly one value, whatever the sample's depth.
            prior = self.prior_count / state["mean_size"]
            cpm += prior * 1e6
            np.log2(cpm, out=cpm)
            cpm -= np.log2(1 + 2 * prior)
        return cpm

    def _factors(self, state: State, counts: Matrix) -> Vector:
        if not self.tmm:
            return np.ones(len(counts))
        return np.array([tmm_factor(sample, state["reference"]) for sample in counts])

    def notes(self, state: State) -> list[str]:
        empty = state["empty"]
        return [f"there are no counts in {listed(empty)}. Consider leaving them out."] if empty.size else []

    def describe(self, state: State) -> dict[str, Any]:
        return {"smallest_factor": state["factors"].min(), "largest_factor": state["factors"].max()}


def _counts(data: Data) -> Matrix:
    """The matrix with zero for what is missing."""
    counts = np.nan_to_num(data.x) if data.has_missing else data.x
    if counts.min() < 0:
        raise InputError(
            f"{first_cell(data, counts < 0)}, which is not a count. "
            "Give raw counts, or remove this step if the values are normalized already."
        )
    return counts
