from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import Field

from widefold import Data, Indices, Matrix, State, Vector
from widefold_plugins.classify.sparse_linear import SparseLinear
from widefold_plugins.classify.tuned import StateFitter, settled
from widefold_plugins.solvers.least_angle import LeastAngle
from widefold_plugins.solvers.scaling import fit_scaling, scaled

SIZES_TRIED = 10
MOST_ROUNDS = 30
SETTLED = 1e-6
NO_DIFFERENCE = 1e-10


class SparseDiscriminant(SparseLinear):
    """Sparse discriminant analysis: linear discriminants of a few features each.

    It gives each class a number, regresses those on the standardized features with an elastic net, and
    alternates the two. Use it for a linear signature of a size that you set. With M classes there are
    M - 1 discriminants, each with its own features.
    """

    name = "classify.sda"
    title = "sparse discriminant analysis"
    citation = "Clemmensen, Hastie, Witten and Ersbøll (2011), Technometrics 53:406"
    sparsity = "size"
    criterion = "accuracy"

    size: int | None = Field(None, ge=1, le=1000)
    """The features in each discriminant. By default it is tuned."""
    most_features: int = Field(20, ge=1, le=1000)
    """The largest size to try."""
    ridge: float = Field(1e-6, ge=1e-8, le=1e6)
    """The penalty on squared weights, beside the mean squared error. More keeps correlated features."""

    def path(self) -> Sequence[Self]:
        return self.trying(
            "size", np.unique(np.geomspace(1, self.most_features, SIZES_TRIED).round().astype(int)).tolist()
        )

    def fitter(self, train: Data) -> StateFitter:
        scaling = fit_scaling(train.x)
        z = scaled(scaling, train.x)

        def states(y: Indices, settings: Sequence[Self]) -> Iterator[State]:
            scoring = _OptimalScoring(z, y, len(y) * self.ridge)
            for size in (settled(setting.size) for setting in settings):
                columns, directions = scoring.directions(size)
                weights, intercepts = _discriminant(z.take(columns, axis=1) @ directions, y)
                yield self.rule(scaling, columns, directions @ weights, intercepts + self.log_prior(y), size)

        return lambda labels, settings: zip(*(states(y, settings) for y in labels.values), strict=True)

    def complexity(self) -> float:
        return self.size or 0


class _OptimalScoring:
    def __init__(self, z: Matrix, y: Indices, ridge: float) -> None:
        self.z, self.y, self.ridge = z, y, ridge
        self.roots = np.sqrt(np.bincount(y) / len(y))
        # Class scores are held times the roots of the shares, which makes their constraints Euclidean.
        self.means = self.roots[:, None] * _class_means(z, y)
        self.started: dict[bytes, LeastAngle] = {}

    def directions(self, size: int) -> tuple[Indices, Matrix]:
        """The columns in use, and their weights in each discriminant."""
        free, found = np.eye(len(self.roots)) - np.outer(self.roots, self.roots), []
        for left in range(len(self.roots) - 1, 0, -1):
            # The start is the class means of the one feature that they explain best.
            offers = free @ self.means
            start = offers[:, np.einsum("ij,ij->j", offers, offers).argmax()]
            if start @ start < NO_DIFFERENCE:
                break
            scores, regression = self._alternate(start / np.linalg.norm(start), free, size, left > 1)
            free = free - np.outer(scores, scores)
            found.append(regression)
        columns = np.unique([column for used, _ in found for column in used]).astype(np.int64)
        directions = np.zeros((len(columns), len(found)))
        for number, (used, weights) in enumerate(found):
            directions[np.searchsorted(columns, used), number] = weights
        return columns, directions

    def _alternate(
        self, scores: Vector, free: Matrix, size: int, has_choice: bool
    ) -> tuple[Vector, tuple[Indices, Vector]]:
        # With two classes the scores are fixed, so one path serves every size.
        if scores.tobytes() not in self.started:
            self.started[scores.tobytes()] = self._regression(scores)
        columns, weights = self.started[scores.tobytes()].at(size)
        for _ in range(MOST_ROUNDS if has_choice else 0):
            fitted = free @ self.means[:, columns] @ weights
            if fitted @ scores >= (1 - SETTLED) * np.linalg.norm(fitted):
                break
            scores = fitted / np.linalg.norm(fitted)
            columns, weights = self._regression(scores).at(size)
        return scores, (columns, weights)

    def _regression(self, scores: Vector) -> LeastAngle:
        return LeastAngle(self.z, (scores / self.roots)[self.y], self.ridge)


def _class_means(values: Matrix, y: Indices) -> Matrix:
    return (np.eye(y.max() + 1)[y] / np.bincount(y)).T @ values


def _discriminant(values: Matrix, y: Indices) -> tuple[Matrix, Vector]:
    """Linear discriminant analysis of centred values, with equal priors."""
    means = _class_means(values, y)
    within = values - means[y]
    # One sample's worth of the total spread keeps a perfect fit from giving infinite scores.
    covariance = (within.T @ within + values.T @ values / len(y)) / (len(y) - len(means) + 1)
    weights = np.linalg.pinv(covariance, hermitian=True) @ means.T
    return weights, -np.vecdot(means, weights.T) / 2
