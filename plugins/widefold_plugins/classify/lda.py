import numpy as np
from pydantic import Field

from widefold import Data, Fold, Indices, Labels, Matrix, Signatures, StackedClassifier, State, Vector
from widefold.numerics import WORKING_CELLS, column_means, runs_within
from widefold_plugins.solvers.discriminants import MOST_SHRUNKEN, Discriminants


class Lda(StackedClassifier):
    """Linear discriminant analysis, with a ridge and with shrunken class means.

    It discounts the variation that features share within a class, so it suits correlated data and
    any number of classes. It depends on the features' units: standardize them first. Shrinking undoes
    some of the luck that got a feature through a screen, and the intercept allows for the noise in
    each class's mean, so that new samples do not drift to the larger class. Both formulas are our own.
    """

    name = "classify.lda"
    title = "ridge-regularized linear discriminant analysis"
    citation = "Friedman (1989), Journal of the American Statistical Association 84:165"

    ridge: float = Field(1, ge=1e-4, le=1e6)
    """Added to each variance, as a multiple of their mean. Large values ignore correlation."""
    shrinkage: float = Field(0.7, ge=0, lt=1)
    """The share of their class difference that the weakest features lose; stronger ones lose less.
    It applies to up to 1,000 features."""

    def fit(self, data: Data) -> State:
        centre, weights = column_means(data.x), np.zeros((len(data.classes), len(data.features)))
        x = data.x.compress(data.varying, axis=1)
        x -= centre[data.varying]
        fitted, intercepts = Discriminants(data.response, self.ridge).of_values(x[None], self.shrinkage)
        weights[:, data.varying] = fitted[0]
        return {"centre": centre, "weights": weights, "intercepts": intercepts[0, 0]}

    def apply(self, state: State, data: Data) -> Matrix:
        return (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]

    def linear(self, state: State) -> tuple[Matrix, Vector]:
        return state["weights"], state["intercepts"] - state["weights"] @ state["centre"]

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        training, held_out = len(fold.train.samples), len(fold.held_out.samples)
        scores = np.zeros((*signatures.sizes.shape, held_out, len(labels.classes)))
        by_gram = signatures.whole and len(fold.train.features) > MOST_SHRUNKEN
        cells_each = (training + held_out) * (training if by_gram else signatures.order.shape[1])
        for run in runs_within(2 * WORKING_CELLS, len(labels), cells_each):
            if by_gram:
                scores[run, 0] = self._scores_from_gram(fold, labels[run])
            else:
                self._score_from_values(
                    fold, labels[run], signatures.order[run], signatures.sizes[run], scores[run]
                )
        return scores

    def complexity(self) -> float:
        return -self.ridge

    def _scores_from_gram(self, fold: Fold, labels: Labels) -> Matrix:
        train, held_out = np.split(fold.gram, [len(fold.train.samples)])
        coefficients, intercepts = Discriminants(labels, self.ridge).of_gram(train, len(fold.train.features))
        return held_out @ coefficients.mT + intercepts

    def _score_from_values(
        self, fold: Fold, labels: Labels, order: Indices, sizes: Indices, scores: Matrix
    ) -> None:
        """Fills in `scores`, taking all the signatures of one size together."""
        # Vectors by samples by each vector's own features.
        train, held_out = (side.x.take(order, axis=1).swapaxes(0, 1) for side in (fold.train, fold.held_out))
        centre = train.mean(axis=1, keepdims=True)
        train -= centre
        held_out -= centre
        for size in np.unique(sizes[sizes > 0]):
            vectors, which = np.nonzero(sizes == size)
            discriminants = Discriminants(labels[vectors], self.ridge)
            weights, intercepts = discriminants.of_values(train[vectors, :, :size], self.shrinkage)
            scores[vectors, which] = held_out[vectors, :, :size] @ weights.mT + intercepts
