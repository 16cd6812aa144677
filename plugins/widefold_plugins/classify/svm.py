from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from widefold import Data, Fold, Indices, Labels, Matrix, PathScorer, State, Vector
from widefold_plugins.classify.pairwise_kernel import PairwiseKernel
from widefold_plugins.classify.tuned import Tuned, sample_weights, settled
from widefold_plugins.solvers.dwd.pairs import PairFits, class_pairs
from widefold_plugins.solvers.dwd.solver import corrected_intercept
from widefold_plugins.solvers.scaling import fit_scaling, scaled, standardized

COSTS = (0.1, 1.0, 10.0, 100.0)


class Svm(PairwiseKernel, Tuned):
    """The support vector machine, through libsvm.

    The usual yardstick. It standardizes the features and uses them all, so it does best when many
    carry a little signal each; when few do, screen first. More than two classes are told apart in pairs.
    """

    name = "classify.svm"
    title = "a support vector machine"
    citation = "Chang and Lin (2011), ACM Transactions on Intelligent Systems and Technology 2:27"
    criterion = "accuracy"
    stacks = False

    cost: float | None = Field(None, gt=0, le=1e6)
    """C, for a kernel whose diagonal averages 1. By default it is tuned, from 0.1 to 100."""
    balanced: bool = True
    """Weigh the classes equally, whatever their sizes."""

    @classmethod
    def upgraded(cls, version: int, parameters: dict[str, Any], state: State) -> tuple[dict[str, Any], State]:
        return super().upgraded(version, parameters | {"cost": float(state.pop("cost"))}, state)

    @property
    def holds_prior(self) -> bool:
        return False

    def path(self) -> Sequence[Self]:
        return self.trying("cost", COSTS)

    def fit(self, data: Data) -> State:
        scaling = fit_scaling(data.x)
        state = super().fit(_standardized(scaling, data))
        return state | {"feature_centre": scaling["centre"], "feature_factor": scaling["factor"]}

    def apply(self, state: State, data: Data) -> Matrix:
        scaling = {"centre": state["feature_centre"], "factor": state["feature_factor"]}
        return super().apply(state, _standardized(scaling, data))

    def linear(self, state: State) -> tuple[Matrix, Vector] | None:
        if (rule := super().linear(state)) is None:
            return None
        weights = rule[0] * state["feature_factor"]
        return weights, rule[1] - weights @ state["feature_centre"]

    def prepare(self, fold: Fold) -> PathScorer:
        return super().prepare(standardized(fit_scaling(fold.train.x), fold))

    def complexity(self) -> float:
        return self.cost or 0.0

    def describe(self, state: State) -> dict[str, Any]:
        return {"cost": self.cost}

    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        n = grams.shape[-1]
        each = np.broadcast_to(grams[..., :n, :], (len(labels), n, n))
        coefficients, intercepts = map(np.array, zip(*map(self._solved, each, labels.values), strict=True))
        return PairFits(coefficients, intercepts, np.ones(len(labels), bool))

    def _solved(self, gram: Matrix, y: Indices) -> tuple[Matrix, Vector]:
        """Each pair's coefficients and intercept."""
        from sklearn import config_context
        from sklearn.svm import SVC

        scale = gram.diagonal().mean() or 1.0
        gram = gram / scale
        weights, pairs = len(y) * sample_weights(y, self.balanced), class_pairs(y.max() + 1)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(C=settled(self.cost), kernel="precomputed", random_state=0).fit(gram, y, weights)
        sizes = np.zeros((y.max(), len(y)))
        sizes[:, machine.support_] = np.abs(machine.dual_coef_)
        # libsvm favours a pair's earlier class, except that scikit-learn turns a lone pair round.
        coefficients, intercepts = (
            np.zeros((len(pairs), len(y))),
            machine.intercept_ * (-1 if y.max() > 1 else 1),
        )
        for pair, (earlier, later) in enumerate(pairs):
            coefficients[pair] = sizes[earlier] * (y == later) - sizes[later - 1] * (y == earlier)
            if self.intercept == "corrected":
                members = np.concatenate([np.flatnonzero(y == earlier), np.flatnonzero(y == later)])
                k, a = gram[np.ix_(members, members)], coefficients[pair, members]
                intercepts[pair] = corrected_intercept(
                    k, int((y == earlier).sum()), a, k @ a, intercepts[pair]
                )
        return coefficients / scale, intercepts


def _standardized(scaling: State, data: Data) -> Data:
    return replace(data, x=scaled(scaling, data.x))
