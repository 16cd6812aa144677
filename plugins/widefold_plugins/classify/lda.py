from functools import cache

import numpy as np
from pydantic import Field

from widefold import (
    Classifier,
    Data,
    Fold,
    Labels,
    Matrix,
    PathScorer,
    PathScores,
    Signatures,
    State,
    Vector,
)
from widefold.numerics import column_means
from widefold_plugins.solvers.components import Components
from widefold_plugins.solvers.discriminants import Discriminants
from widefold_plugins.solvers.nested_ridge import discriminant_scores


class Lda(Classifier):
    """Linear discriminant analysis, with a ridge and with shrunken class means.

    It discounts the variation that features share within a class, so it suits correlated data and
    any number of classes. It depends on the features' units: standardize them first. Shrinking undoes
    some of the luck that got a feature through a screen, and the intercept allows for the noise in
    each class's mean, so that new samples do not drift to the larger class. Both formulas are our own.
    """

    name = "classify.lda"
    title = "ridge-regularized linear discriminant analysis"
    citation = "Friedman (1989), Journal of the American Statistical Association 84:165"
    stacks = True

    ridge: float = Field(1, ge=1e-4, le=1e6)
    """Added to each variance, as a multiple of their mean. Large values ignore correlation."""
    shrinkage: float = Field(0.7, ge=0, lt=1)
    """The share of their class difference that the weakest features lose; stronger ones lose less.
    It applies to up to 1,000 features."""

    def fit(self, data: Data) -> State:
        weights = np.zeros((len(data.classes), len(data.features)))
        varying = data if data.varying.all() else data.columns(np.flatnonzero(data.varying))
        fitted = self._discriminants(Components(Fold.holding_none_out(varying)), data.response, varying)
        weights[:, data.varying] = fitted.weights()[0]
        return {"centre": column_means(data.x), "weights": weights, "intercepts": fitted.intercepts[0]}

    def apply(self, state: State, data: Data) -> Matrix:
        return (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]

    def linear(self, state: State) -> tuple[Matrix, Vector]:
        return state["weights"], state["intercepts"] - state["weights"] @ state["centre"]

    def prepare(self, fold: Fold) -> PathScorer:
        components = cache(lambda: Components(fold))

        def score(labels: Labels, signatures: Signatures, _: object) -> PathScores:
            if signatures.whole:
                scores = self._discriminants(components(), labels, fold.train).held_out_scores()[:, None]
            else:
                by_feature, signatures = signatures.laid_out(fold)
                scores = discriminant_scores(
                    by_feature, signatures, labels.values, len(labels.classes), self.ridge, self.shrinkage
                )
            return PathScores(scores[:, :, None])

        return score

    def complexity(self) -> float:
        return -self.ridge

    def _discriminants(self, components: Components, labels: Labels, train: Data) -> Discriminants:
        return Discriminants(components, labels, len(train.features), self.ridge, self.shrinkage)
