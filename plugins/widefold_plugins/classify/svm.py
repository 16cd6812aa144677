from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field

from widefold import Data, Fold, Indices, Labels, Matrix, Signatures, State, Vector
from widefold_plugins.classify.pairwise_kernel import PairwiseKernel
from widefold_plugins.classify.tuning import Tuning, sample_weights
from widefold_plugins.solvers.dwd.pairs import PairFits, class_pairs, class_scores
from widefold_plugins.solvers.dwd.solver import corrected_intercept
from widefold_plugins.solvers.scaling import fit_scaling, scaled

COSTS = (0.1, 1.0, 10.0, 100.0)


@dataclass(frozen=True)
class _TunedFits(PairFits):
    costs: Vector

    def state(self) -> State:
        return super().state() | {"cost": np.array(self.costs[0])}


class Svm(PairwiseKernel):
    """The support vector machine, through libsvm.

    The usual yardstick. It standardizes the features and uses them all, so it does best when many
    carry a little signal each; when few do, screen first. More than two classes are told apart in pairs.
    """

    name = "classify.svm"
    citation = "Chang and Lin (2011), ACM Transactions on Intelligent Systems and Technology 2:27"

    cost: float | None = Field(None, gt=0, le=1e6)
    """C, for a kernel whose diagonal averages 1. By default the best on held-out samples, 0.1 to 100."""
    balanced: bool = True
    """Weigh the classes equally, whatever their sizes."""
    folds: int = Field(5, ge=2, le=20)
    """The folds that choose the cost. They respect groups and batches as the engine's do."""

    def fit(self, data: Data) -> State:
        scaling = fit_scaling(data.x)
        state = super().fit(_standardized(scaling, data))
        return state | {"feature_centre": scaling["centre"], "feature_factor": scaling["factor"]}

    def apply(self, state: State, data: Data) -> Matrix:
        scaling = {"centre": state["feature_centre"], "factor": state["feature_factor"]}
        return super().apply(state, _standardized(scaling, data))

    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        return super().score_all_features(_standardized_fold(fold), labels)

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        return super().score_signatures(_standardized_fold(fold), labels, signatures)

    def complexity(self) -> float:
        return self.cost or 0.0

    def describe(self, state: State) -> dict[str, Any]:
        return {"cost": float(state["cost"])}

    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        n = grams.shape[-1]
        each = np.broadcast_to(grams[..., :n, :], (len(labels), n, n))
        coefficients, intercepts, costs = map(np.array, zip(*map(self._tuned, each, labels), strict=True))
        return _TunedFits(coefficients, intercepts, np.ones(len(labels), bool), costs)

    def _tuned(self, gram: Matrix, labels: Labels) -> tuple[Matrix, Vector, float]:
        y, scale = labels.values[0], gram.diagonal().mean() or 1.0
        gram = gram / scale

        def path(train: Indices, held_out: Indices) -> Iterator[Matrix]:
            own, other, bounded = gram[np.ix_(train, train)], gram[np.ix_(held_out, train)], True
            for cost in COSTS:
                # Once no sample reaches its bound, a higher cost changes nothing.
                if bounded:
                    coefficients, intercepts, bounded = self._solved(own, y[train], cost)
                yield class_scores(other @ coefficients.T + intercepts, len(labels.classes))

        if (cost := self.cost) is None:
            tuning = Tuning(labels, self.folds, self.balanced, "errors")
            cost = COSTS[tuning.best_of_folds(path)]
        coefficients, intercepts, _ = self._solved(gram, y, cost)
        return coefficients / scale, intercepts, cost

    def _solved(self, gram: Matrix, y: Indices, cost: float) -> tuple[Matrix, Vector, bool]:
        """Each pair's coefficients and intercept, and whether any coefficient is at its bound."""
        from sklearn import config_context
        from sklearn.svm import SVC

        weights, pairs = len(y) * sample_weights(y, self.balanced), class_pairs(y.max() + 1)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(C=cost, kernel="precomputed", random_state=0).fit(gram, y, weights)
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
        return coefficients, intercepts, bool((sizes > (1 - 1e-9) * cost * weights).any())


def _standardized(scaling: State, data: Data) -> Data:
    return replace(data, x=scaled(scaling, data.x))


def _standardized_fold(fold: Fold) -> Fold:
    scaling = fit_scaling(fold.train.x)
    return Fold(_standardized(scaling, fold.train), _standardized(scaling, fold.held_out))
