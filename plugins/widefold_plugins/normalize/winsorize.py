import numpy as np
from pydantic import Field

from widefold import Data, FeatureMap, Matrix, Normalizer, State, Vector
from widefold.numerics import means_and_squares


class Winsorize(Normalizer):
    """Pulls in each feature's wildest values, so that no single one decides a result.

    The limits lie some standard deviations from the training mean. They are set twice, since a wild
    value inflates the first deviation. Use it before screens and classifiers that rely on means.
    Per-feature tests skip this step.
    """

    name = "normalize.winsorize"
    title = "winsorizing"
    per_feature = True
    feature_arrays = ("low", "high")
    separable = True
    skipped_by_tests = True

    deviations: float = Field(3, ge=1)
    """How many standard deviations from the mean a value may lie."""

    def fit(self, data: Data) -> State:
        first = self._limits(data.x)
        second = self._limits(self.apply(first, data))
        return {
            "low": np.maximum(first["low"], second["low"]),
            "high": np.minimum(first["high"], second["high"]),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        return data.x.clip(state["low"], state["high"])

    def as_map(self, state: State) -> FeatureMap:
        return FeatureMap(low=state["low"], high=state["high"])

    def moments(self, state: State) -> tuple[Vector, Vector]:
        return (state["high"] + state["low"]) / 2, (state["high"] - state["low"]) / (2 * self.deviations)

    def _limits(self, x: Matrix) -> State:
        mean, squares = means_and_squares(x)
        reach = self.deviations * np.sqrt(squares / len(x))
        return {"low": mean - reach, "high": mean + reach}
