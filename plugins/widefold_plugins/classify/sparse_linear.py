"""What the linear classifiers that choose their own features share."""

from typing import Any, ClassVar

import numpy as np

from widefold import Data, Indices, Matrix, State, Vector
from widefold_plugins.classify.tuned import Selecting
from widefold_plugins.solvers.scaling import scaled


class SparseLinear(Selecting):
    sparsity: ClassVar[str]
    """The parameter that sets how many features are used. The state has its value."""

    def rule(
        self,
        scaling: State,
        columns: Indices,
        weights: Matrix,
        intercepts: Vector,
        sparsity: float,
        converged: bool = True,
    ) -> State:
        """`scaling` is for all features, and `weights` is columns by classes. The heaviest are put first."""
        order = np.argsort(-np.abs(weights).max(axis=1), kind="stable")
        return {
            **{name: values[columns[order]] for name, values in scaling.items()},
            "columns": columns[order],
            "weights": weights[order],
            "intercepts": intercepts,
            self.sparsity: np.array(sparsity),
            "converged": np.array(converged),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        return scaled(state, data.x.take(state["columns"], axis=1)) @ state["weights"] + state["intercepts"]

    def linear(self, state: State) -> tuple[Matrix, Vector]:
        weights = state["weights"].T * state["factor"]
        return weights, state["intercepts"] - weights @ state["centre"]

    def describe(self, state: State) -> dict[str, Any]:
        return {self.sparsity: state[self.sparsity].item(), "features": len(state["columns"])}
