from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Labels, State
from widefold_plugins.classify.sparse_linear import SparseLinear
from widefold_plugins.classify.tuned import StateFitter, settled
from widefold_plugins.solvers.penalized import SHARES, ElasticNet, LogisticLoss
from widefold_plugins.solvers.scaling import fit_scaling, scaled

PENALTIES_TRIED = 25
# Shares of the penalty by which the optimality conditions may be missed.
WHEN_TUNED, WHEN_STATED = 1e-3, 1e-5


class Lasso(SparseLinear):
    """Logistic regression with a lasso or elastic-net penalty.

    A short linear signature, on standardized features. Of a group of correlated features the lasso
    takes one almost at random; a lower l1_ratio takes the group, for a longer and more stable list.
    """

    name = "classify.lasso"
    title = "penalized logistic regression"
    citation = "Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1)"
    sparsity = "penalty"
    criterion = "log_loss"
    stacks = True

    calibrate: bool = False
    """Rescale the model's own probabilities by how well they predicted held-out samples."""
    l1_ratio: float = Field(1, ge=0.01, le=1)
    """1 is the lasso; less is the elastic net, with the rest of the penalty on squared weights."""
    penalty: float | None = Field(None, ge=1e-4)
    """glmnet's lambda, beside the mean log loss."""
    relative_penalty: float | None = Field(None, ge=1e-4, le=1)
    """The penalty as a share of the least that keeps no feature. By default tuned, from 1 to 0.01."""

    @model_validator(mode="after")
    def _one_penalty(self) -> Self:
        if self.penalty and self.relative_penalty:
            raise ValueError("set either penalty or relative_penalty, not both")
        return self

    def path(self) -> Sequence[Self]:
        return [self] if self.penalty else self.trying("relative_penalty", SHARES[:PENALTIES_TRIED])

    def fitter(self, train: Data) -> StateFitter:
        scaling = fit_scaling(train.x)
        by_feature = np.ascontiguousarray(scaled(scaling, train.x).T)

        def states(labels: Labels, settings: Sequence[Self]) -> Iterator[list[State]]:
            loss, shifts = LogisticLoss(labels.one_hot()), [self.prior_shift(y) for y in labels.values]
            net = ElasticNet(by_feature, loss, self.l1_ratio, WHEN_STATED if self.penalty else WHEN_TUNED)

            def state(vector: int) -> State:
                columns = net.columns(vector)
                weights = loss.by_class(net.weights[vector][:, columns]).T
                intercepts = loss.by_class(net.intercepts[vector]) + shifts[vector]
                return self.rule(
                    scaling, columns, weights, intercepts, net.penalties[vector], net.converged[vector]
                )

            for setting in settings:
                net.descend_to(setting.penalty or settled(setting.relative_penalty) * net.largest_penalties)
                yield list(map(state, range(len(labels))))

        return states

    def complexity(self) -> float:
        return -(self.penalty or self.relative_penalty or 0.0)
