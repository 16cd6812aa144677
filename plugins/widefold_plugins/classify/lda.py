import numpy as np
from pydantic import Field

from widefold import Data, Fold, Labels, Matrix, Signatures, StackedClassifier, State, Vector
from widefold_plugins.moments import column_means

CELLS_AT_ONCE = 2**20
# Keeps the ridge above zero when nothing varies within the classes.
LEAST_WITHIN_SHARE = 1e-8


class Lda(StackedClassifier):
    """Linear discriminant analysis, with a ridge that makes it work for any number of features.

    It discounts the variation that features share within a class, so it suits correlated data and
    any number of classes. It depends on the features' units: standardize them first. The intercept
    allows for the noise in each class's mean, by a formula of our own, so that new samples do not
    drift to the larger class.
    """

    name = "classify.lda"
    citation = "Friedman (1989), Journal of the American Statistical Association 84:165"

    ridge: float = Field(1, ge=1e-4, le=1e6)
    """Added to each variance, as a multiple of their mean. Large values give the mean difference."""

    def fit(self, data: Data) -> State:
        centre = column_means(data.x)
        x, classes = (data.x - centre)[None], _Classes(data.response)
        if x.shape[2] < x.shape[1]:
            weights, intercepts = self._by_features(x, classes)
        else:
            coefficients, intercepts = self._by_samples(x @ x.mT, int(data.varying.sum()), classes)
            weights = coefficients @ x
        return {"centre": centre, "weights": weights[0], "intercepts": intercepts[0, 0]}

    def apply(self, state: State, data: Data) -> Matrix:
        return (data.x - state["centre"]) @ state["weights"].T + state["intercepts"]

    def score_all_features(self, fold: Fold, labels: Labels) -> Matrix:
        length = max(CELLS_AT_ONCE // fold.gram.size, 1)
        parts = (labels[start : start + length] for start in range(0, len(labels), length))
        return np.concatenate([self._from_gram(fold.gram, len(fold.train.features), part) for part in parts])

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        n, held_out = len(fold.train.x), len(fold.held_out.x)
        scores = np.zeros((*signatures.sizes.shape, held_out, len(labels.classes)))
        length = max(CELLS_AT_ONCE // (signatures.order.shape[1] * (n + held_out)), 1)
        for start in range(0, len(labels), length):
            order, sizes = signatures.order[start : start + length], signatures.sizes[start : start + length]
            x = np.concatenate([part.x.take(order, axis=1) for part in (fold.train, fold.held_out)]).swapaxes(
                0, 1
            )
            x -= x[:, :n].mean(axis=1, keepdims=True)
            for size in np.unique(sizes[sizes > 0]):
                vectors, columns = np.nonzero(sizes == size)
                scores[start + vectors, columns] = self._from_values(
                    x[vectors, :, :size], labels[start + vectors]
                )
        return scores

    def complexity(self) -> float:
        return -self.ridge

    def _from_values(self, x: Matrix, labels: Labels) -> Matrix:
        """`x` is vectors by samples by features, the training samples first."""
        n = labels.values.shape[1]
        if x.shape[2] >= n:
            return self._from_gram(x @ x[:, :n].mT, x.shape[2], labels)
        weights, intercepts = self._by_features(x[:, :n], _Classes(labels))
        return x[:, n:] @ weights.mT + intercepts

    def _from_gram(self, gram: Matrix, width: int, labels: Labels) -> Matrix:
        n = gram.shape[-1]
        coefficients, intercepts = self._by_samples(gram[..., :n, :], width, _Classes(labels))
        return gram[..., n:, :] @ coefficients.mT + intercepts

    def _by_features(self, x: Matrix, classes: "_Classes") -> tuple[Matrix, Matrix]:
        """Each class's weights on the features, and its intercept."""
        means, residuals = classes.averaging @ x, classes.residuals(x)
        width = np.count_nonzero(x.any(axis=1), axis=1)
        inverse, _, noise = self._inverted(residuals.mT @ residuals, (x**2).sum(axis=(1, 2)), width, classes)
        weights = means @ inverse
        return weights, classes.intercepts((weights * means).sum(axis=2), noise)

    def _by_samples(self, gram: Matrix, width: int, classes: "_Classes") -> tuple[Matrix, Matrix]:
        """The same weights as sums of samples, by Woodbury's identity."""
        half = classes.residuals(gram)
        total = np.trace(gram, axis1=-2, axis2=-1)
        inverse, ridge, noise = self._inverted(classes.residuals(half.mT), total, width, classes)
        shared = classes.residuals(inverse @ (half @ classes.averaging.mT)).mT / classes.freedom
        coefficients = (classes.averaging - shared) / ridge[:, None, None]
        return coefficients, classes.intercepts((coefficients @ gram * classes.averaging).sum(axis=2), noise)

    def _inverted(
        self, scatter: Matrix, total: Vector, width: Vector | int, classes: "_Classes"
    ) -> tuple[Matrix, Vector, Vector]:
        """The inverse of covariance plus ridge; the ridge; and a new sample's expected squared length."""
        within = np.maximum(np.trace(scatter, axis1=1, axis2=2), LEAST_WITHIN_SHARE * total)
        ridge = self.ridge * np.where(within > 0, within, 1) / (classes.freedom * np.maximum(width, 1))
        size = scatter.shape[1]
        inverse = np.linalg.inv(scatter / classes.freedom + ridge[:, None, None] * np.eye(size))
        fitted = size - ridge * np.trace(inverse, axis1=1, axis2=2)
        # The training samples' own lengths, raised as leaving each out would raise them.
        return inverse, ridge, fitted / (1 - fitted / classes.freedom)


class _Classes:
    """A stack of labels as the operations that LDA needs of it."""

    def __init__(self, labels: Labels) -> None:
        self.member = labels.one_hot().astype(float)
        self.sizes = self.member.sum(axis=2)
        self.averaging = self.member / self.sizes[..., None]
        self.freedom = max(labels.values.shape[1] - len(labels.classes), 1)

    def residuals(self, rows: Matrix) -> Matrix:
        return rows - self.member.mT @ (self.averaging @ rows)

    def intercepts(self, squared_means: Matrix, noise: Vector) -> Matrix:
        return ((noise[:, None] / self.sizes - squared_means) / 2)[:, None]
