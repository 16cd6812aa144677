import numpy as np
from pydantic import Field

from widefold import Data, Fold, Labels, Matrix, Signatures, StackedClassifier, State
from widefold.numerics import column_means
from widefold_plugins.solvers.discriminants import MOST_SHRUNKEN, Discriminants

CELLS_AT_ONCE = 2**20


class Lda(StackedClassifier):
    """Linear discriminant analysis, with a ridge and with shrunken class means.

    It discounts the variation that features share within a class, so it suits correlated data and
    any number of classes. It depends on the features' units: standardize them first. Shrinking undoes
    some of the luck that got a feature through a screen, and the intercept allows for the noise in
    each class's mean, so that new samples do not drift to the larger class. Both formulas are our own.
    """

    name = "classify.lda"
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

    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        n, width = fold.train.x.shape
        if width <= MOST_SHRUNKEN:
            everything = Signatures(
                np.tile(np.arange(width), (len(labels), 1)), np.full((len(labels), 1), width)
            )
            return self.score_signatures(fold, labels, everything)[:, 0]
        scores = []
        for part in _parts(len(labels), fold.gram.size):
            coefficients, intercepts = Discriminants(labels[part], self.ridge).of_gram(fold.gram[:n], width)
            scores.append(fold.gram[n:] @ coefficients.mT + intercepts)
        return np.concatenate(scores)

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        n, held_out = len(fold.train.x), len(fold.held_out.x)
        scores = np.zeros((*signatures.sizes.shape, held_out, len(labels.classes)))
        for part in _parts(len(labels), signatures.order.shape[1] * (n + held_out)):
            order, sizes = signatures.order[part], signatures.sizes[part]
            x = np.concatenate([side.x.take(order, axis=1) for side in (fold.train, fold.held_out)]).swapaxes(
                0, 1
            )
            x -= x[:, :n].mean(axis=1, keepdims=True)
            for size in np.unique(sizes[sizes > 0]):
                vectors, columns = np.nonzero(sizes == size)
                discriminants = Discriminants(labels[part][vectors], self.ridge)
                weights, intercepts = discriminants.of_values(x[vectors, :n, :size], self.shrinkage)
                scores[part][vectors, columns] = x[vectors, n:, :size] @ weights.mT + intercepts
        return scores

    def complexity(self) -> float:
        return -self.ridge


def _parts(count: int, cells_each: int) -> list[slice]:
    length = max(CELLS_AT_ONCE // cells_each, 1)
    return [slice(start, start + length) for start in range(0, count, length)]
