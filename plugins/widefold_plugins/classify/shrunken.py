from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Indices, Matrix, State
from widefold.numerics import column_means, reciprocal, sums_of_squares
from widefold_plugins.classify.sparse_linear import SparseLinear
from widefold_plugins.classify.tuned import StateFitter, settled

SHARES = np.linspace(1, 0, 30).round(3).tolist()


class ShrunkenCentroids(SparseLinear):
    """Nearest shrunken centroids: class means, kept only where they stand out.

    Quick, stable and good with many classes. It judges each feature alone, so correlated features
    enter together and the list can be long. It sets its own scale: do not standardize before it.
    """

    name = "classify.shrunken"
    title = "nearest shrunken centroids"
    citation = "Tibshirani, Hastie, Narasimhan and Chu (2002), PNAS 99:6567"
    sparsity = "threshold"
    criterion = "accuracy"

    threshold: float | None = Field(None, ge=0)
    """The standard errors to take off each class's difference."""
    relative_threshold: float | None = Field(None, ge=0, le=1)
    """The threshold as a share of the least that keeps no feature. By default it is tuned."""

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if None not in (self.threshold, self.relative_threshold):
            raise ValueError("set either threshold or relative_threshold, not both")
        return self

    def path(self) -> Sequence[Self]:
        return self.trying("relative_threshold", SHARES) if self.threshold is None else [self]

    def fitter(self, train: Data) -> StateFitter:
        def states(y: Indices, settings: Sequence[Self]) -> Iterator[State]:
            scaling, differences, errors = _differences(train.x, y)
            strength, prior = (np.abs(differences) / errors).max(axis=0), self.log_prior(y)
            for setting in settings:
                if (threshold := setting.threshold) is None:
                    threshold = settled(setting.relative_threshold) * strength.max()
                columns = np.flatnonzero(strength > threshold)
                centroids = differences.take(columns, axis=1)
                centroids -= centroids.clip(-threshold * errors, threshold * errors)
                yield self.rule(
                    scaling, columns, centroids.T, prior - np.vecdot(centroids, centroids) / 2, threshold
                )

        return lambda labels, settings: zip(*(states(y, settings) for y in labels.values), strict=True)

    def complexity(self) -> float:
        return -(self.threshold or self.relative_threshold or 0.0)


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
