from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from widefold import Data, Labels, State
from widefold_plugins.classify.sparse_linear import SparseLinear
from widefold_plugins.classify.tuned import StateFitter
from widefold_plugins.solvers.elastic_net_path import ElasticNetPath
from widefold_plugins.solvers.losses import LogisticLoss
from widefold_plugins.solvers.scaling import fit_scaling, scaled


class Lasso(ElasticNetPath, SparseLinear):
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

    def fitter(self, train: Data) -> StateFitter:
        scaling = fit_scaling(train.x)
        by_feature = np.ascontiguousarray(scaled(scaling, train.x).T)

        def states(labels: Labels, settings: Sequence[Self]) -> Iterator[list[State]]:
            loss, shifts = LogisticLoss(labels.one_hot()), [self.prior_shift(y) for y in labels.values]
            net = self.solver(by_feature, loss)

            def state(vector: int) -> State:
                columns = net.columns(vector)
                weights = loss.by_class(net.weights[vector][:, columns]).T
                intercepts = loss.by_class(net.intercepts[vector]) + shifts[vector]
                return self.rule(
                    scaling, columns, weights, intercepts, net.penalties[vector], net.converged[vector]
                )

            for setting in settings:
                net.descend_to(setting.penalties(net))
                yield list(map(state, range(len(labels))))

        return states
