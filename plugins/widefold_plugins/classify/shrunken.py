from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from widefold import Data, Indices, Matrix, State
from widefold.numerics import column_means, reciprocal, sums_of_squares
from widefold_plugins.classify.sparse_linear import SparseLinear, SparseRule

THRESHOLDS = 30


class ShrunkenCentroids(SparseLinear):
    """Nearest shrunken centroids: class means, kept only where they stand out.

    Quick, stable and good with many classes. It judges each feature alone, so correlated features
    enter together and the list can be long. It sets its own scale: do not standardize before it.
    """

    name = "classify.shrunken"
    citation = "Tibshirani, Hastie, Narasimhan and Chu (2002), PNAS 99:6567"
    setting = "threshold"
    measure = "errors"

    threshold: float | None = Field(None, ge=0)
    """The standard errors to take off each class's difference. By default the best on held-out samples."""

    def candidates(self, data: Data) -> Sequence[float]:
        _, differences, errors = _differences(data.x, data.y)
        return np.linspace((np.abs(differences) / errors).max(), 0, THRESHOLDS).tolist()

    def path(self, x: Matrix, y: Indices, values: Sequence[float]) -> Iterator[SparseRule]:
        scaling, differences, errors = _differences(x, y)
        strength, prior = (np.abs(differences) / errors).max(axis=0), self.log_prior(y)
        for threshold in values:
            columns = np.flatnonzero(strength > threshold)
            centroids = differences.take(columns, axis=1)
            centroids -= centroids.clip(-threshold * errors, threshold * errors)
            yield SparseRule(scaling, columns, centroids.T, prior - np.vecdot(centroids, centroids) / 2)

    def complexity(self) -> float:
        return -(self.threshold or 0.0)


def _differences(x: Matrix, y: Indices) -> tuple[State, Matrix, Matrix]:
    """The scaling, each class's scaled difference from the overall mean, and its standard error."""
    sizes = np.bincount(y)
    means, squares = np.empty((len(sizes), x.shape[1])), np.zeros(x.shape[1])
    for code in range(len(sizes)):
        members = x[y == code]
        means[code] = column_means(members)
        squares += sums_of_squares(members, means[code])
    centre = means[0] + sizes @ (means - means[0]) / len(y)
    sd = np.sqrt(squares / max(len(y) - len(sizes), 1))
    # The median keeps features of tiny spread from dominating. Constant ones would drag it to zero.
    factor = reciprocal(sd + (np.median(sd[sd > 0]) if sd.any() else np.abs(means - centre).max()))
    errors = np.sqrt(1 / sizes - 1 / len(y))[:, None]
    return {"centre": centre, "factor": factor}, (means - centre) * factor, errors
