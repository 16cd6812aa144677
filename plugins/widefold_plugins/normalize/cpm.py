from typing import Any

import numpy as np
from pydantic import Field

from widefold import RAW_SCALES, Data, InputError, Mask, Matrix, Normalizer, State, Vector, listed
from widefold_plugins.normalize.cells import first_cell
from widefold_plugins.solvers.levels import steady_features

# The shares that TMM trims from each end.
RATIO_TRIM = 0.3
ABUNDANCE_TRIM = 0.05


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
        state = {"reference": _reference(counts, totals)} if self.tmm else {}
        if self.tmm and self.steady:
            # TMM passes over the features that its reference lacks.
            steady = np.isin(np.arange(len(data.features)), steady_features(counts, logs=False)["columns"])
            state["reference"] = state["reference"] * steady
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
        return np.array([_tmm_factor(sample, state["reference"]) for sample in counts])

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


def _reference(counts: Matrix, totals: Vector) -> Vector:
    """The sample whose upper quartile is the most typical; in sparse data, the best covered."""
    rows, seen = np.flatnonzero(totals), counts.any(axis=0)
    quartiles = np.array([np.quantile(np.sort(counts[row][seen]), 0.75) for row in rows]) / totals[rows]
    if np.median(quartiles) == 0:
        return counts[np.argmax([np.sqrt(sample).sum() for sample in counts])]
    return counts[rows[np.abs(quartiles - quartiles.mean()).argmin()]]


def _tmm_factor(sample: Vector, reference: Vector) -> float:
    total, reference_total = sample.sum(), reference.sum()
    shared = np.flatnonzero((sample > 0) & (reference > 0))
    if len(shared) < 2:
        return 1.0
    share, reference_share = sample[shared] / total, reference[shared] / reference_total
    ratios, abundances = np.log2(share / reference_share), np.log2(share) + np.log2(reference_share)
    kept = np.flatnonzero(_middle(ratios, RATIO_TRIM) & _middle(abundances, ABUNDANCE_TRIM))
    variances = (1 / share[kept] - 1) / total + (1 / reference_share[kept] - 1) / reference_total
    return float(2 ** np.average(ratios[kept], weights=1 / variances)) if kept.size else 1.0


def _middle(values: Vector, trim: float) -> Mask:
    """What trimming leaves. A run of ties stays or goes together, by its middle rank."""
    ordered, cut = np.sort(values), int(len(values) * trim)
    first, last = cut, len(values) - 1 - cut
    low, high = edges = ordered[[first, last]]
    middle_ranks = (ordered.searchsorted(edges, "left") + ordered.searchsorted(edges, "right") - 1) / 2
    above = values >= low if middle_ranks[0] >= first else values > low
    return above & (values <= high if middle_ranks[1] <= last else values < high)
