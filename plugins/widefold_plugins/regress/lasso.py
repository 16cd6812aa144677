from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from widefold import Data, Fits, Fold, Indices, Labels, PathFitter, PathScorer, State, each_signature
from widefold_plugins.regress.linear import LinearRegressor
from widefold_plugins.solvers.elastic_net_path import ElasticNetPath
from widefold_plugins.solvers.losses import OutcomeLoss
from widefold_plugins.solvers.scaling import fit_scaling, scaled


class Lasso(ElasticNetPath, LinearRegressor):
    """Least squares or Cox regression with a lasso or elastic-net penalty.

    A short linear signature, on standardized features. Of a group of correlated features the lasso
    takes one almost at random; a lower l1_ratio takes the group. For survival, regress.ridge usually
    ranks patients better. Tied times follow Efron's rule.
    """

    name = "regress.lasso"
    title = "regression with an elastic-net penalty"
    citation = "Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1)"

    least_relative_penalty: float = Field(0.05, ge=1e-4, lt=1)
    """Where tuning stops. It starts at 1, and takes 12 steps for each factor of ten."""

    def fit(self, data: Data) -> State:
        scaling, loss = fit_scaling(data.x), OutcomeLoss(data.response)
        net = self.solver(np.ascontiguousarray(scaled(scaling, data.x).T), loss)
        net.descend_to(self.penalties(net, loss.scales))
        weights, columns = loss.scales[0] * net.weights[0, 0], net.columns(0)
        columns = columns[np.argsort(-np.abs(weights[columns]), kind="stable")]
        scaling = {name: values[columns] for name, values in scaling.items()}
        penalty = loss.scales[0] * net.penalties[0]
        return self.rule(scaling, weights[columns], loss.empty[0], penalty, net.converged[0]) | {
            "columns": columns
        }

    def prepare(self, fold: Fold) -> PathScorer:
        return each_signature(fold, self._fitter)

    def chosen(self, state: State) -> Indices:
        return state["columns"]

    def _fitter(self, fold: Fold) -> PathFitter:
        scaling = fit_scaling(fold.train.x)
        train, held_out = (
            np.ascontiguousarray(scaled(scaling, side.x).T) for side in (fold.train, fold.held_out)
        )

        def fits(labels: Labels, settings: Sequence[Self]) -> Fits:
            net = self.solver(train, loss := OutcomeLoss(labels))
            for setting in settings:
                net.descend_to(setting.penalties(net, loss.scales))
                chosen = [net.columns(vector) for vector in range(len(labels))]
                scores = np.array(
                    [
                        weights[used] @ held_out[used]
                        for weights, used in zip(net.weights[:, 0], chosen, strict=True)
                    ]
                )
                yield (loss.scales[:, None] * scores + loss.empty)[..., None], chosen

        return fits
