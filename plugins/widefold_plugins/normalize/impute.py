from typing import Any, Literal

import numpy as np
from pydantic import Field

from widefold import Data, FeatureMap, Indices, InputError, Matrix, Normalizer, State, Vector, kernel
from widefold.numerics import column_blocks, column_medians, observed_moments, reciprocal, rescaled
from widefold_plugins.normalize.cells import first_cell


class Impute(Normalizer):
    """Fills in missing values from the training samples.

    Use "median" when values are missing by accident, and "half_minimum" on raw concentrations that
    are missing because they fell below the limit of detection. "low", for logs, suits a mix of the
    two: it gives a low value to the features that have more gaps than accident explains, and the
    median to the rest. "neighbours" averages the most similar training samples; it does best on logs,
    and the saved model then holds the training matrix.
    Per-feature tests skip this step and use the observed values alone.
    """

    name = "normalize.impute"
    title = "imputation of missing values"
    accepts_missing = True
    fills_gaps = True
    feature_arrays = ("fill",)
    skipped_by_tests = True

    method: Literal["median", "half_minimum", "low", "neighbours"] = "median"
    """What stands in for a missing value."""
    neighbours: int = Field(5, ge=1, le=10**6)
    """How many samples "neighbours" averages, from among those that have the feature."""

    @property
    def per_feature(self) -> bool:  # type: ignore[override]
        return self.method != "neighbours"

    def fit(self, data: Data) -> State:
        fill = _half_minima(data) if self.method == "half_minimum" else column_medians(data.x)
        if self.method == "low":
            _lower(fill, data.x)
        unseen = np.isnan(fill)
        if unseen.all():
            raise InputError("every value is missing. Check the matrix.")
        # A feature never seen in training becomes a constant, on the scale of the others.
        fill[unseen] = np.median(fill[~unseen])
        state = {"fill": fill, "missing_share": np.array(np.count_nonzero(np.isnan(data.x)) / data.x.size)}
        if self.method == "neighbours":
            _, mean, variance = observed_moments(data.x)
            state |= {"donors": data.x, "mean": mean, "sd": np.sqrt(variance)}
        return state

    def apply(self, state: State, data: Data) -> Matrix:
        if not data.has_missing:
            return data.x
        filled = np.where(np.isnan(data.x), state["fill"], data.x)
        if self.method == "neighbours":
            _average_donors(data.x, state["donors"], _nearest_first(data, state), self.neighbours, filled)
        return filled

    def as_map(self, state: State) -> FeatureMap | None:
        return FeatureMap(fill=state["fill"]) if self.per_feature else None

    def describe(self, state: State) -> dict[str, Any]:
        return {"missing_share": float(state["missing_share"])}


def _half_minima(data: Data) -> Vector:
    minima = np.fmin.reduce(data.x, axis=0)
    if (minima < 0).any():
        raise InputError(
            f"{first_cell(data, data.x < 0)}, and half of a negative minimum is not a low value. "
            'Impute before taking logs, or set method = "median".'
        )
    return minima / 2


def _lower(fill: Vector, x: Matrix) -> None:
    """To one deviation below the minimum, where gaps are far more common than in the abundant features."""
    observed, mean, variance = observed_moments(x)
    if not (seen := observed > 0).any():
        return
    gaps = len(x) - observed
    by_accident = np.median(gaps[seen & (mean >= np.median(mean[seen]))])
    faint = np.flatnonzero(seen & (gaps > by_accident + 3 * np.sqrt(by_accident + 0.25)))
    deviation = np.sqrt(np.maximum(variance[faint], np.median(variance[seen])))
    fill[faint] = np.fmin.reduce(x, axis=0)[faint] - deviation


def _nearest_first(data: Data, state: State) -> Indices:
    """For each sample, the donors by mean squared distance over the standardized features both have."""
    squares, shared = np.zeros((2, len(data.x), len(state["donors"])))
    factor = reciprocal(state["sd"])
    for columns in column_blocks(data.shape):
        new, old = (rescaled(x, state["mean"], factor, columns) for x in (data.x, state["donors"]))
        has_new, has_old = ((~np.isnan(z)).astype(np.float64) for z in (new, old))
        new, old = np.where(has_new, new, 0), np.where(has_old, old, 0)
        squares += new**2 @ has_old.T + has_new @ (old**2).T - 2 * new @ old.T
        shared += has_new @ has_old.T
    distances = np.divide(squares, shared, out=np.full_like(squares, np.inf), where=shared > 0)
    # Rounding keeps tied donors tied, whatever other samples share the matrix product.
    return distances.astype(np.float32).argsort(axis=1, kind="stable")


@kernel
def _average_donors(x: Matrix, donors: Matrix, nearest_first: Indices, count: int, filled: Matrix) -> None:
    for i in range(len(x)):
        for j in range(x.shape[1]):
            if np.isnan(x[i, j]):
                total, found = 0.0, 0
                for donor in nearest_first[i]:
                    if not np.isnan(donors[donor, j]):
                        total, found = total + (donors[donor, j] - filled[i, j]), found + 1
                        if found == count:
                            break
                # Averaging differences from the median leaves a constant feature exactly constant.
                filled[i, j] += total / max(found, 1)
