from typing import Any

import numpy as np

from widefold import Data, Indices, Matrix, State, Vector, kernel
from widefold.numerics import means_and_squares
from widefold_plugins.batch.per_batch import PerBatchAdjuster

TOLERANCE = 1e-8
MOST_STEPS = 1000


class ComBat(PerBatchAdjuster):
    """Evens out each feature's mean and variance between batches, by empirical Bayes.

    The choice for small batches, and for platforms that differ in spread as well as in level. It is
    the parametric form, and takes no class covariate, which would leak the labels. Like batch.mean it
    removes part of the class difference where the mix of classes differs between batches. It is for
    roughly normal values, such as log intensities, and not for raw counts.
    """

    name = "batch.combat"
    title = "ComBat"
    citation = "Johnson, Li and Rabinovic (2007), Biostatistics 8:118"
    feature_arrays = ("centre", "spread", "batch_shift", "batch_stretch")

    mean_only: bool = False
    """Leave the variances alone. As in sva, each mean is then shrunk as if it came from one sample."""

    def target(self, data: Data, batches: dict[str, Indices]) -> State:
        reference = self.reference_among(batches)
        moments = {name: means_and_squares(data.x[rows]) for name, rows in batches.items()}
        pooled = list(batches) if reference is None else [reference]
        sizes = np.array([len(batches[name]) for name in pooled])
        means, squares = (np.stack([moments[name][part] for name in pooled]) for part in (0, 1))
        varies = np.all([within > 0 for _, within in moments.values()], axis=0)
        return {
            "centre": sizes @ means / sizes.sum(),
            "spread": np.sqrt(squares.sum(axis=0) / sizes.sum()) * varies,
        }

    def estimate(self, target: State, x: Matrix, is_reference: bool) -> State:
        shift, stretch = np.zeros(x.shape[1]), np.zeros(x.shape[1])
        mean, squares = means_and_squares(x)
        usable = np.flatnonzero((target["spread"] > 0) & (squares > 0))
        if usable.size and not is_reference:
            spread = target["spread"][usable]
            location = (mean - target["centre"])[usable] / spread
            variance = squares[usable] / (len(x) - 1) / spread**2
            location, variance = self._shrunken(location, variance, len(x))
            shift[usable], stretch[usable] = location * spread, 1 / np.sqrt(variance) - 1
        return {"shift": shift, "stretch": stretch}

    def _shrunken(self, location: Vector, variance: Vector, size: int) -> tuple[Vector, Vector]:
        """The posterior means, under priors whose moments are those across the features."""
        centre, width = location.mean(), _variance(location)
        if self.mean_only:
            return (width * location + centre) / (width + 1), np.ones_like(variance)
        return _posterior(location, variance, size, centre, width, variance.mean(), _variance(variance))

    def adjust(self, target: State, parameters: State, sample: Vector) -> Vector:
        # In this form, no shift and no stretch leave a value exactly as it is.
        shifted = sample - parameters["shift"]
        return shifted + (shifted - target["centre"]) * parameters["stretch"]

    def notes(self, state: State) -> list[str]:
        count = self.describe(state)["unadjusted_features"]
        note = f"{count:,} of the features are constant within a batch, so they pass through unadjusted."
        return super().notes(state) + ([note] if count else [])

    def describe(self, state: State) -> dict[str, Any]:
        return super().describe(state) | {"unadjusted_features": int((state["spread"] == 0).sum())}


def _variance(values: Vector) -> float:
    return float(values.var(ddof=1)) if len(values) > 1 else 0.0


@kernel
def _posterior(
    location: Vector, variance: Vector, size: int, centre: float, width: float, typical: float, scatter: float
) -> tuple[Vector, Vector]:
    """Locations have a normal prior of mean `centre` and variance `width`; variances have an inverse
    gamma prior of mean `typical` and variance `scatter`, here multiplied out so that it may be zero.
    """
    new_location, new_variance = location.copy(), variance.copy()
    prior, weight = typical * scatter + typical**3, scatter * (size / 2 + 1) + typical**2
    for _ in range(MOST_STEPS):
        moving = 0
        for j in range(len(location)):
            old = new_variance[j]
            new_location[j] = (size * width * location[j] + old * centre) / (size * width + old)
            squares = (size - 1) * variance[j] + size * (location[j] - new_location[j]) ** 2
            new_variance[j] = (prior + scatter * squares / 2) / weight
            moving += abs(new_variance[j] - old) > TOLERANCE * old
        if not moving:
            break
    return new_location, new_variance
