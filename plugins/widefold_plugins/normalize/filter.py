from typing import Any

import numpy as np
from pydantic import Field

from widefold import Data, FeatureMap, Indices, InputError, Matrix, Names, Normalizer, State
from widefold.numerics import observed_moments

REASONS = ("kept", "too often missing", "too few counts", "too little variance")


class Filter(Normalizer):
    """Drops features that are mostly missing, barely counted or nearly constant.

    It never reads the response, so later tests stay valid. As it stands it drops constant features
    and those missing in over half the samples. For counts, put it before normalize.cpm and set
    min_count, such as 10 for bulk RNA-seq or 1 for spots and cells. Judge variance after taking logs:
    a second filter step can do that.
    """

    name = "normalize.filter"
    title = "filtering of uninformative features"
    per_feature = True
    accepts_missing = True

    max_missing: float = Field(0.5, ge=0, le=1)
    """The largest share of the training samples in which a feature may be missing."""
    min_count: float | None = Field(None, gt=0)
    """A feature must reach this value in `min_samples` training samples."""
    min_samples: int = Field(3, ge=1)
    """Used with `min_count`. Keep it below the size of the smallest class."""
    min_variance: float = Field(0, ge=0)
    """A feature's variance must exceed this."""
    most_variable: int | None = Field(None, ge=1)
    """Of the features that pass the other rules, keep only this many, those of largest variance."""

    def fit(self, data: Data) -> State:
        observed, _, variance = observed_moments(data.x)
        low = np.zeros(len(variance), bool)
        if self.min_count:
            low = np.count_nonzero(data.x >= self.min_count, axis=0) < self.min_samples
        missing = (len(data.x) - observed) / len(data.x) > self.max_missing
        reason = np.select([missing, low, variance <= self.min_variance], [1, 2, 3])
        passed = np.flatnonzero(reason == 0)
        if self.most_variable:
            reason[passed[np.argsort(-variance[passed], kind="stable")[self.most_variable :]]] = 3
        state = {"columns": np.flatnonzero(reason == 0), "tally": np.bincount(reason, minlength=len(REASONS))}
        if not passed.size:
            dropped = ", ".join(f"{why}: {count:,}" for why, count in self.describe(state).items() if count)
            raise InputError(
                f"no feature passes in {len(data.x)} training samples ({dropped}). Loosen that rule."
            )
        return state

    def apply(self, state: State, data: Data) -> Matrix:
        return data.x.take(state["columns"], axis=1)

    def features(self, state: State, features: Names) -> Names:
        return features[state["columns"]]

    def narrowed(self, state: State, columns: Indices) -> tuple[State, Indices]:
        return state | {"columns": np.arange(len(columns))}, state["columns"][columns]

    def as_map(self, state: State) -> FeatureMap:
        return FeatureMap()

    def describe(self, state: State) -> dict[str, Any]:
        return dict(zip(REASONS, state["tally"].tolist(), strict=True))
