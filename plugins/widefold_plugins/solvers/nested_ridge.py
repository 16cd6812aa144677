"""Ridge systems on nested signatures: for regression, and for discriminant functions.

A signature is solved in its features while they are fewer than the samples, and then in a Gram matrix that
grows with it. `by_feature` is features by samples, centred, with the training samples first.
"""

import numpy as np

from widefold import Indices, Matrix, Signatures, Vector, kernel

# Keeps variances above zero when nothing varies within the classes.
LEAST_WITHIN_SHARE = 1e-8
# More features than this have not been through a screen, so their weakest have nothing to lose.
MOST_SHRUNKEN = 1000
WEAKEST_SHARE = 0.1


def regression_scores(by_feature: Matrix, signatures: Signatures, targets: Matrix, ridges: Matrix) -> Matrix:
    """Vectors by signatures by ridges by held-out samples."""
    scores = np.zeros((*ridges.shape, by_feature.shape[1] - targets.shape[1]))
    order, sizes = np.array(signatures.order, order="C"), np.array(signatures.sizes, order="C")
    targets, ridges = np.ascontiguousarray(targets[:, None]), np.ascontiguousarray(ridges)
    _regressions(by_feature, order, sizes, sizes.argsort(axis=1), targets, ridges, scores)
    return scores


def discriminant_scores(
    by_feature: Matrix,
    signatures: Signatures,
    classes: Indices,
    class_count: int,
    ridge: float,
    shrinkage: float,
) -> Matrix:
    """Vectors by signatures by held-out samples by classes."""
    scores = np.zeros((*signatures.sizes.shape, by_feature.shape[1] - classes.shape[1], class_count))
    order, sizes = np.array(signatures.order, order="C"), np.array(signatures.sizes, order="C")
    _discriminants(
        by_feature,
        order,
        sizes,
        sizes.argsort(axis=1),
        classes.copy(),
        float(ridge),
        float(shrinkage),
        scores,
    )
    return scores


@kernel
def _regressions(
    by_feature: Matrix,
    order: Indices,
    sizes: Indices,
    rising: Indices,
    targets: Matrix,
    ridges: Matrix,
    scores: Matrix,
) -> None:
    n = targets.shape[2]
    train, held_out = np.empty((order.shape[1], n)), np.empty((order.shape[1], scores.shape[3]))
    for v in range(len(order)):
        _gather(by_feature, order[v, : sizes[v].max()], train, held_out)
        system, included = np.zeros((0, 0)), 0
        for signature in rising[v]:
            size = sizes[v, signature]
            if size:
                system, included = _grown(system, train, included, size), size
                right = targets[v] @ train[:size].T if size < n else targets[v]
                for setting in range(ridges.shape[2]):
                    solution = _solved(_cholesky(system, ridges[v, signature, setting]), right)
                    scored = (solution if size < n else solution @ train[:size].T) @ held_out[:size]
                    for i in range(scored.shape[1]):
                        scores[v, signature, setting, i] = scored[0, i]


@kernel
def _discriminants(
    by_feature: Matrix,
    order: Indices,
    sizes: Indices,
    rising: Indices,
    classes: Indices,
    ridge: float,
    shrinkage: float,
    scores: Matrix,
) -> None:
    n, longest, class_count = classes.shape[1], order.shape[1], scores.shape[3]
    residuals, held_out = np.empty((longest, n)), np.empty((longest, scores.shape[2]))
    freedom = max(n - class_count, 1)
    for v in range(len(order)):
        _gather(by_feature, order[v, : sizes[v].max()], residuals, held_out)
        class_sizes = np.bincount(classes[v], minlength=class_count).astype(np.float64)
        means, evidence, within, squares = _split(residuals[: sizes[v].max()], classes[v], class_sizes)
        system, included = np.zeros((0, 0)), 0
        for signature in rising[v]:
            size = sizes[v, signature]
            if size == 0:
                continue
            system, included = _grown(system, residuals, included, size), size
            shrunken, kept = _shrunken(means, evidence, size, shrinkage if size <= MOST_SHRUNKEN else 0.0)
            total = max(within[:size].sum(), LEAST_WITHIN_SHARE * squares[:size].sum())
            added = ridge * (total if total > 0 else 1.0) / size
            lower = _cholesky(system, added)
            if size < n:
                weights = _solved(lower, shrunken)
            else:
                # Woodbury's identity.
                weights = (
                    shrunken - _solved(lower, shrunken @ residuals[:size]) @ residuals[:size].T
                ) / added
            fitted = len(lower) - added * _inverse_trace(lower)
            scored = weights @ held_out[:size]
            for k in range(class_count):
                noise = fitted / (1 - fitted / freedom) * kept[k] ** 2 / class_sizes[k]
                intercept = (noise - freedom * (weights[k] @ shrunken[k])) / 2
                for i in range(scored.shape[1]):
                    scores[v, signature, i, k] = freedom * scored[k, i] + intercept


@kernel
def _gather(by_feature: Matrix, features: Indices, train: Matrix, held_out: Matrix) -> None:
    n = train.shape[1]
    for rank in range(len(features)):
        source, rest, first, second = (
            by_feature[features[rank]],
            by_feature[features[rank], n:],
            train[rank],
            held_out[rank],
        )
        for i in range(n):
            first[i] = source[i]
        for i in range(len(second)):
            second[i] = rest[i]


@kernel
def _split(rows: Matrix, classes: Indices, class_sizes: Vector) -> tuple[Matrix, Matrix, Vector, Vector]:
    """Leaves the residuals in `rows`. Gives the class means, their evidence, and the sums of squares."""
    count, n = rows.shape
    members = np.zeros((len(class_sizes), n))
    for i in range(n):
        members[classes[i], i] = 1
    means = (members / class_sizes.reshape(-1, 1)) @ rows.T
    fitted, evidence, within, squares = (
        means.T @ members,
        np.empty(means.shape),
        np.empty(count),
        np.empty(count),
    )
    for j in range(count):
        row, own, total, left = rows[j], fitted[j], 0.0, 0.0
        for i in range(n):
            total += row[i] ** 2
            row[i] -= own[i]
            left += row[i] ** 2
        within[j], squares[j] = left, total
        for k in range(len(class_sizes)):
            evidence[k, j] = (
                means[k, j] ** 2 / (1 / class_sizes[k] - 1 / n) / (left + LEAST_WITHIN_SHARE * total)
            )
    return means, evidence, within, squares


@kernel
def _shrunken(means: Matrix, evidence: Matrix, size: int, shrinkage: float) -> tuple[Matrix, Vector]:
    """The first features' means after shrinking, and the mean share that each class keeps."""
    strongest = np.zeros(size)
    for k in range(len(means)):
        for j in range(size):
            strongest[j] = max(strongest[j], evidence[k, j])
    bar = shrinkage * np.quantile(strongest, WEAKEST_SHARE)
    shrunken, kept = np.empty((len(means), size)), np.zeros(len(means))
    for k in range(len(means)):
        for j in range(size):
            share = 1 - bar / max(evidence[k, j], bar, 1e-300)
            shrunken[k, j] = share * means[k, j]
            kept[k] += share / size
    return shrunken, kept


@kernel
def _grown(system: Matrix, rows: Matrix, included: int, size: int) -> Matrix:
    """The products among the first `size` rows, or among their columns if those are fewer."""
    if size < rows.shape[1]:
        return rows[:size] @ rows[:size].T
    if included < rows.shape[1]:
        return rows[:size].T @ rows[:size]
    return system + rows[included:size].T @ rows[included:size] if size > included else system


@kernel
def _cholesky(system: Matrix, ridge: float) -> Matrix:
    raised = system.copy()
    for i in range(len(raised)):
        raised[i, i] += ridge
    return np.ascontiguousarray(np.linalg.cholesky(raised))


@kernel
def _solved(lower: Matrix, rights: Matrix) -> Matrix:
    """For each row of `rights`."""
    solutions = rights.copy()
    for solution in solutions:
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
    return solutions


@kernel
def _inverse_trace(lower: Matrix) -> float:
    """Of the factored system: the sum of the squares of the factor's inverse, which is built by rows."""
    count, total = len(lower), 0.0
    inverse = np.zeros((count, count))
    for i in range(count):
        row, weights = inverse[i], lower[i].copy()
        weights[i] = 0
        # Four earlier rows at a time spare memory traffic. The factor is zero past its diagonal.
        for j in range(0, i, 4):
            a, b, c, d = weights[j], weights[j + 1], weights[min(j + 2, i)], weights[min(j + 3, i)]
            first, second, third, fourth = (
                inverse[j],
                inverse[min(j + 1, i - 1)],
                inverse[min(j + 2, i - 1)],
                inverse[min(j + 3, i - 1)],
            )
            for k in range(min(j + 4, i)):
                row[k] -= a * first[k] + b * second[k] + c * third[k] + d * fourth[k]
        row[i], factor = 1.0, 1 / lower[i, i]
        for k in range(i + 1):
            row[k] *= factor
            total += row[k] ** 2
    return total
