from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from widefold import Data, Indices, Matrix, State
from widefold_plugins.classify.sparse_linear import SparseLinear, SparseRule
from widefold_plugins.solvers.penalized import LogisticNet
from widefold_plugins.solvers.scaling import fit_scaling, scaled

SHARES_OF_LARGEST = np.geomspace(1, 0.01, 25)
# Shares of the penalty by which the optimality conditions may be missed.
FOR_TUNING, FOR_THE_MODEL = 0.02, 1e-5


class Lasso(SparseLinear):
    """Logistic regression with a lasso or elastic-net penalty.

    A short linear signature, on standardized features. Of a group of correlated features the lasso
    takes one almost at random; a lower l1_ratio takes the group, for a longer and more stable list.
    """

    name = "classify.lasso"
    citation = "Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1)"
    setting = "penalty"
    measure = "log loss"
    patience = 6

    calibrate: bool = False
    """Rescale the model's own probabilities by how well they predicted held-out samples."""
    l1_ratio: float = Field(1, ge=0.01, le=1)
    """1 is the lasso; less is the elastic net, with the rest of the penalty on squared weights."""
    penalty: float | None = Field(None, ge=1e-4)
    """glmnet's lambda, beside the mean log loss. By default the best on held-out samples."""

    def candidates(self, data: Data) -> Sequence[float]:
        _, net = self._start(data.x, data.y)
        return (net.largest_penalty * SHARES_OF_LARGEST).tolist()

    def path(self, x: Matrix, y: Indices, values: Sequence[float]) -> Iterator[SparseRule]:
        scaling, net = self._start(x, y)
        return (self._rule(scaling, net, penalty, FOR_TUNING) for penalty in values)

    def final(self, data: Data, value: float) -> SparseRule:
        return self._rule(*self._start(data.x, data.y), value, FOR_THE_MODEL)

    def complexity(self) -> float:
        return -(self.penalty or 0.0)

    def _start(self, x: Matrix, y: Indices) -> tuple[State, LogisticNet]:
        scaling = fit_scaling(x)
        return scaling, LogisticNet(scaled(scaling, x), y, self.l1_ratio)

    def _rule(self, scaling: State, net: LogisticNet, penalty: float, tolerance: float) -> SparseRule:
        while net.penalty > 2 * penalty:
            net.solve(net.penalty / 2, FOR_TUNING)
        converged = net.solve(penalty, tolerance)
        intercepts = net.intercepts + self.prior_shift(net.y)
        return SparseRule(scaling, net.columns, net.weights.copy(), intercepts, converged)
