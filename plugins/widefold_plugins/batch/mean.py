from widefold import Data, FeatureMap, Indices, Matrix, State, Vector
from widefold.numerics import column_means
from widefold_plugins.batch.per_batch import PerBatchAdjuster, by_batch


class MeanShift(PerBatchAdjuster):
    """Moves each batch's mean to that of all training samples, or of a reference batch.

    It is the right choice when every batch has a similar mix of classes. Where the mix differs it
    removes part of the class difference as well. Per-feature tests do not read its output: they put
    the batch in their model.
    """

    name = "batch.mean"
    title = "mean centring"
    separable = True
    feature_arrays = ("centre", "batch_mean")

    def target(self, data: Data, batches: dict[str, Indices]) -> State:
        reference = self.reference_among(batches)
        return {"centre": column_means(data.x if reference is None else data.x[batches[reference]])}

    def estimate(self, target: State, x: Matrix, is_reference: bool) -> State:
        return {"mean": column_means(x)}

    def adjust(self, target: State, parameters: State, sample: Vector) -> Vector:
        # In this order a feature that is constant within batches comes out exactly constant.
        return sample - parameters["mean"] + target["centre"]

    def as_map(self, state: State) -> FeatureMap:
        return FeatureMap(batch_shifts=by_batch(state, state["centre"] - state["batch_mean"]))
