import numpy as np

from widefold import Data, FeatureMap, Indices, Matrix, State, Vector
from widefold.numerics import column_means
from widefold_plugins.batch.per_batch import PerBatchAdjuster, by_batch, largest
from widefold_plugins.solvers.dwd.pairs import Settings, fit_pairs


class DwdShift(PerBatchAdjuster):
    """Slides each batch along the DWD direction until it meets the reference batch.

    It removes less of a real difference than batch.mean when the batches hold different mixes of
    subtypes, though the gain fades as noise dominates. The reference is the largest batch unless one
    is named. The saved model holds the reference batch's samples, to adjust new batches against.
    """

    name = "batch.dwd"
    title = "distance-weighted discrimination"
    citation = "Benito, Parker, Du, Wu, Xiang, Perou and Marron (2004), Bioinformatics 20:105"
    feature_arrays = ("batch_shift",)

    def reference_among(self, batches: dict[str, Indices]) -> str:
        return super().reference_among(batches) or largest(batches)

    def target(self, data: Data, batches: dict[str, Indices]) -> State:
        reference = data.x[batches[self.reference_among(batches)]]
        centre = column_means(reference)
        reference -= centre
        return {"centre": centre, "reference": reference, "gram": reference @ reference.T}

    def estimate(self, target: State, x: Matrix, is_reference: bool) -> State:
        if is_reference:
            return {"shift": np.zeros(x.shape[1])}
        reference, x = target["reference"], x - target["centre"]
        across = x @ reference.T
        gram = np.block([[target["gram"], across.T], [across, x @ x.T]])
        side = np.repeat([0, 1], [len(reference), len(x)])
        weights = fit_pairs(gram, side[None], 2, Settings()).coefficients[0, 0]
        direction = weights[side == 0] @ reference + weights[side == 1] @ x
        return {"shift": direction * (direction @ column_means(x)) / (direction @ direction or 1.0)}

    def adjust(self, target: State, parameters: State, sample: Vector) -> Vector:
        return sample - parameters["shift"]

    def as_map(self, state: State) -> FeatureMap:
        return FeatureMap(batch_shifts=by_batch(state, -state["batch_shift"]))
