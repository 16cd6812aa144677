"""Ridge regression, solved in the smaller of the samples and the features."""

import numpy as np

from widefold import Indices, Matrix, Signatures, Vector, kernel
from widefold.numerics import eigenpairs

SMALLEST_VARIANCE_SHARE = 1e-12


class Components:
    """The principal components of a centred matrix. A ridge on their scores is a ridge on its features."""

    def __init__(self, z: Matrix) -> None:
        self._z, self._is_wide = z, z.shape[1] > len(z)
        self.variances, self._vectors = eigenpairs(
            z @ z.T if self._is_wide else z.T @ z, SMALLEST_VARIANCE_SHARE
        )
        """The scores' sums of squares."""
        self.scores = self._vectors * np.sqrt(self.variances) if self._is_wide else z @ self._vectors
        self.feature_counts = np.array([[np.count_nonzero(z.any(axis=0))]])

    def weights(self, coordinates: Vector) -> Vector:
        """On the features, from those on the components."""
        if self._is_wide:
            return self._vectors @ (coordinates / np.sqrt(self.variances)) @ self._z
        return self._vectors @ coordinates

    def projected(self, rows: Matrix) -> Matrix:
        """Other samples' scores."""
        if self._is_wide:
            return rows @ self._z.T @ self._vectors / np.sqrt(self.variances)
        return rows @ self._vectors


def nested_ridge_scores(
    by_feature: Matrix, signatures: Signatures, targets: Matrix, ridges: Matrix
) -> Matrix:
    """Vectors by signatures by ridges by held-out samples. `by_feature` has the training samples first."""
    scores = np.zeros((*ridges.shape, by_feature.shape[1] - targets.shape[1]))
    order, sizes = np.array(signatures.order, order="C"), np.array(signatures.sizes, order="C")
    _nested(
        by_feature,
        order,
        sizes,
        sizes.argsort(axis=1),
        np.ascontiguousarray(targets),
        np.ascontiguousarray(ridges),
        scores,
    )
    return scores


@kernel
def _nested(
    by_feature: Matrix,
    order: Indices,
    sizes: Indices,
    rising: Indices,
    targets: Matrix,
    ridges: Matrix,
    scores: Matrix,
) -> None:
    n, longest = targets.shape[1], order.shape[1]
    train, held_out = np.empty((longest, n)), np.empty((longest, scores.shape[3]))
    for v in range(len(order)):
        for rank in range(sizes[v].max()):
            feature = by_feature[order[v, rank]]
            for i in range(n):
                train[rank, i] = feature[i]
            for i in range(held_out.shape[1]):
                held_out[rank, i] = feature[n + i]
        gram, included = np.zeros((n, n)), 0
        for signature in rising[v]:
            size = sizes[v, signature]
            if size == 0:
                continue
            if size < n:
                system, right = train[:size] @ train[:size].T, train[:size] @ targets[v]
            else:
                gram += train[included:size].T @ train[included:size]
                system, right, included = gram, targets[v], size
            for setting in range(ridges.shape[2]):
                solution = _solved(system, ridges[v, signature, setting], right)
                scored = (solution if size < n else train[:size] @ solution) @ held_out[:size]
                for i in range(len(scored)):
                    scores[v, signature, setting, i] = scored[i]


@kernel
def _solved(system: Matrix, ridge: float, right: Vector) -> Vector:
    raised, solution = system.copy(), right.copy()
    for i in range(len(raised)):
        raised[i, i] += ridge
    lower = np.linalg.cholesky(raised)
    for i in range(len(lower)):
        row, total = lower[i], 0.0
        for j in range(i):
            total += row[j] * solution[j]
        solution[i] = (solution[i] - total) / row[i]
    for i in range(len(lower) - 1, -1, -1):
        row = lower[i]
        solution[i] = value = solution[i] / row[i]
        for j in range(i):
            solution[j] -= value * row[j]
    return solution
