import numpy as np

from widefold import Data, FeatureMap, Matrix, Normalizer, State, Vector
from widefold.numerics import means_and_squares, reciprocal, rescaled


class Standardize(Normalizer):
    """Gives each feature mean 0 and standard deviation 1 in the training samples.

    Use it before a classifier when the features' units differ, or when features of small variance
    should count as much as the rest. A feature that is constant in training becomes 0. Per-feature
    tests skip this step, since they model each feature's own variance.
    """

    name = "normalize.standardize"
    title = "standardization of each feature"
    separable = True
    per_feature = True
    feature_arrays = ("mean", "sd")
    skipped_by_tests = True

    def fit(self, data: Data) -> State:
        mean, squares = means_and_squares(data.x)
        return {"mean": mean, "sd": np.sqrt(squares / len(data.x))}

    def apply(self, state: State, data: Data) -> Matrix:
        return rescaled(data.x, state["mean"], reciprocal(state["sd"]))

    def as_map(self, state: State) -> FeatureMap:
        factor = reciprocal(state["sd"])
        return FeatureMap(factor=factor, shift=-state["mean"] * factor)

    def moments(self, state: State) -> tuple[Vector, Vector]:
        return state["mean"], state["sd"]
