"""What the linear regressors share."""

from typing import Any, ClassVar

import numpy as np

from widefold import Data, Matrix, Regressor, State, Vector


class LinearRegressor(Regressor):
    """Its state has "weights" in the features' own units, and "columns" if it selects."""

    responses: ClassVar[tuple[str, ...]] = ("numeric", "survival")
    stacks = True

    calibrate: bool = False
    """Rescale the scores by how well they predicted held-out samples."""

    def rule(self, scaling: State, weights: Vector, empty: Vector, penalty: float, converged: bool) -> State:
        """From weights on the standardized features, and the score of an average sample."""
        weights = weights * scaling["factor"]
        facts = {"penalty": np.array(penalty), "converged": np.array(converged)}
        return {"weights": weights, "centre": scaling["centre"], "at_centre": empty} | facts

    def apply(self, state: State, data: Data) -> Matrix:
        x = data.x.take(state["columns"], axis=1) if "columns" in state else data.x
        return ((x - state["centre"]) @ state["weights"] + state["at_centre"])[:, None]

    def linear(self, state: State) -> tuple[Matrix, Vector]:
        return state["weights"][None], state["at_centre"] - state["centre"] @ state["weights"]

    def describe(self, state: State) -> dict[str, Any]:
        return {"penalty": float(state["penalty"]), "features": len(state["weights"])}

    def notes(self, state: State) -> list[str]:
        return [] if state["converged"] else ["the solver did not converge. Try a larger penalty."]
