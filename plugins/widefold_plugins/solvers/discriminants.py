"""Ridge discriminant functions, for a stack of label vectors at once."""

import numpy as np

from widefold import Labels, Matrix, Vector

# More features than this have not been through a screen, so their weakest have nothing to lose.
MOST_SHRUNKEN = 1000
WEAKEST_SHARE = 0.1
# Keeps variances above zero when nothing varies within the classes.
LEAST_WITHIN_SHARE = 1e-8
TINY = np.finfo(float).tiny


class Discriminants:
    """Every array has the label vectors on its first axis. Values are centred on the training mean."""

    def __init__(self, labels: Labels, ridge: float) -> None:
        self.member, self.ridge = labels.one_hot().astype(float), ridge
        self.sizes = self.member.sum(axis=2)
        self.averaging = self.member / self.sizes[..., None]
        self.freedom = max(labels.values.shape[1] - len(labels.classes), 1)

    def of_values(self, x: Matrix, shrinkage: float) -> tuple[Matrix, Matrix]:
        """Each class's weights on the features, and its intercept."""
        (_, n, width), means = x.shape, self.averaging @ x
        residuals, squares = x - self.member.mT @ means, np.einsum("vij,vij->vj", x, x)
        kept = np.ones((1, 1, 1))
        if 0 < width <= MOST_SHRUNKEN:
            within = np.einsum("vij,vij->vj", residuals, residuals) + LEAST_WITHIN_SHARE * squares
            kept = _kept(means**2 / (1 / self.sizes - 1 / n)[..., None] / within[:, None], shrinkage)
        means *= kept
        scatter = residuals.mT @ residuals if width < n else residuals @ residuals.mT
        inverse, ridge, noise = self._inverted(scatter, squares.sum(axis=1), width)
        if width < n:
            weights = means @ inverse
        else:
            # Woodbury's identity.
            weights = (means - means @ residuals.mT @ inverse @ residuals / self.freedom) / ridge
        return weights, self._intercepts((weights * means).sum(axis=2), noise * kept.mean(axis=2) ** 2)

    def of_gram(self, gram: Matrix, width: int) -> tuple[Matrix, Matrix]:
        """The same, unshrunken, with the weights as sums of samples."""
        half = self._residuals(gram)
        inverse, ridge, noise = self._inverted(self._residuals(half.mT), gram.trace(), width)
        shared = self._residuals(inverse @ (half @ self.averaging.mT)).mT / self.freedom
        coefficients = (self.averaging - shared) / ridge
        return coefficients, self._intercepts((coefficients @ gram * self.averaging).sum(axis=2), noise)

    def _residuals(self, rows: Matrix) -> Matrix:
        return rows - self.member.mT @ (self.averaging @ rows)

    def _inverted(self, scatter: Matrix, total: Vector, width: int) -> tuple[Matrix, Matrix, Matrix]:
        """The inverse of covariance plus ridge; the ridge; and a new sample's expected squared length."""
        within = np.maximum(np.linalg.trace(scatter), LEAST_WITHIN_SHARE * total)
        ridge = self.ridge * np.where(within > 0, within, 1)[:, None, None] / (self.freedom * max(width, 1))
        inverse = np.linalg.inv(scatter / self.freedom + ridge * np.eye(scatter.shape[1]))
        fitted = scatter.shape[1] - ridge[:, 0] * np.linalg.trace(inverse)[:, None]
        # The training samples' own lengths, raised as leaving each out would raise them.
        return np.asarray(inverse, float), ridge, fitted / (1 - fitted / self.freedom)

    def _intercepts(self, squared_means: Matrix, noise: Matrix) -> Matrix:
        return ((noise / self.sizes - squared_means) / 2)[:, None]


def _kept(evidence: Matrix, shrinkage: float) -> Matrix:
    """The share of each class mean that is kept. `evidence` is proportional to its squared t statistic."""
    bar = shrinkage * np.quantile(evidence.max(axis=1), WEAKEST_SHARE, axis=1)[:, None, None]
    return 1 - bar / np.maximum(evidence, bar).clip(TINY)
