"""Newton's method for kernel logistic regression, for two or more classes.

With scores f = Ka + b for each class, it minimises the summed log loss plus ridge / 2 * sum(a'Ka).
K is only multiplied, never factored, since it is numerically singular. Arrays are classes by samples.

Any residuals u (labels minus probabilities) that sum to zero in each class give a lower bound,
entropy(labels - u) - sum(u'Ku) / (2 ridge), which is exact at the optimum. It certifies a fit, and it
rules out a candidate feature without one.
"""

import numpy as np

from widefold import Indices, Matrix, Vector, kernel

TOLERANCE = 1e-12
MOST_STEPS = 100
SHORTEST_STEP = 1e-9
ROUNDING = 1e-15
SAFETY = 1e-8
"""A candidate is dropped only if it is worse than the best by this share."""
MULTIPLES = 20


@kernel
def solve(
    k: Matrix, y: Indices, ridge: float, guess: Matrix, cut: float
) -> tuple[float, float, Matrix, Vector, Matrix]:
    """The objective, its lower bound, a, b and u. It gives up once the bound passes `cut`.

    The first step expands the loss around the scores in `guess`, which may come from another kernel.
    """
    classes, n = guess.shape
    a, ka, f = np.zeros((classes, n)), np.zeros((classes, n)), np.zeros((classes, n))
    chances, pull, u = np.zeros((classes, n)), np.zeros((classes, n)), np.zeros((classes, n))
    b, objective, bound, gap = np.zeros(classes), n * np.log(classes), 0.0, 1.0
    _log_loss(guess, y, chances)
    _curved(chances, guess, pull)
    for count in range(MOST_STEPS):
        for m in range(classes):
            for i in range(n):
                pull[m, i] = (y[i] == m) - chances[m, i] + (pull[m, i] if count == 0 else 0.0)
        wanted = max(0.01 * min(gap, 1.0) ** 2, 0.01 * TOLERANCE)
        step, k_step, shift = _newton_step(k, chances, pull, a, ridge, 2 * ridge * wanted)
        here, along, squared, length = _dot(a, ka), _dot(a, k_step), _dot(step, k_step), 1.0
        while True:
            for m in range(classes):
                for i in range(n):
                    f[m, i] = ka[m, i] + b[m] + length * (k_step[m, i] + shift[m])
            trial = _log_loss(f, y, chances) + ridge / 2 * (here + 2 * length * along + length**2 * squared)
            if trial <= objective * (1 + TOLERANCE) or length == 0:
                break
            length = length / 2 if length > SHORTEST_STEP else 0.0
        for m in range(classes):
            b[m] += length * shift[m]
            for i in range(n):
                a[m, i] += length * step[m, i]
                ka[m, i] += length * k_step[m, i]
        _feasible_residuals(chances, y, u)
        _times(k, u, pull)
        stalled = count > 0 and trial >= objective and gap < SAFETY * (1 + trial)
        objective, bound = trial, _entropy(u, y, 1.0) - _dot(u, pull) / (2 * ridge)
        gap = objective - bound
        if bound > cut or gap < TOLERANCE * (1 + objective) or stalled:
            break
    return objective, bound, a, b, u


@kernel
def extended_objectives(
    k: Matrix,
    y: Indices,
    ridge: float,
    scores: Matrix,
    u: Matrix,
    by_feature: Matrix,
    gamma: float,
    alignments: Vector,
    first: int,
) -> Vector:
    """The objective with each feature added to the kernel, or infinity if it cannot be the least.

    `alignments` are at least each extended kernel's sum(u'Ku), or negative for a feature to skip.
    """
    largest = 0.5
    for i in range(len(y)):
        largest = max(largest, u[y[i], i])
    # Multiples of u are feasible too, and one of them often gives a tighter bound.
    multiples, entropies = np.ones(MULTIPLES + 1), np.zeros(MULTIPLES + 1)
    for at in range(MULTIPLES + 1):
        multiples[at] = at / MULTIPLES / largest if at else 1.0
        entropies[at] = _entropy(u, y, multiples[at])
    objectives, extended = np.full(len(alignments), np.inf), np.ones(k.shape)
    cut, least_alignment = np.inf, 0.0
    for turn in range(len(alignments) + 1):
        j = turn - 1 if turn else first
        if alignments[j] < least_alignment or (turn and j == first):
            continue
        z = by_feature[j]
        for i in range(len(y)):
            for other in range(i):
                factor = np.exp(-gamma * (z[i] - z[other]) ** 2)
                extended[i, other] = extended[other, i] = k[i, other] * factor
        objective, bound, _, _, _ = solve(extended, y, ridge, scores, cut)
        if bound <= cut:
            objectives[j], cut = objective, min(cut, objective + SAFETY * (1 + objective))
            for at in range(len(multiples)):
                least_alignment = max(least_alignment, 2 * ridge * (entropies[at] - cut) / multiples[at] ** 2)
    return objectives


@kernel
def _newton_step(
    k: Matrix, chances: Matrix, pull: Matrix, a: Matrix, ridge: float, enough: float
) -> tuple[Matrix, Matrix, Vector]:
    """The steps in a, Ka and b, by conjugate gradients in the kernel's inner product."""
    classes, n = a.shape
    work, for_b = np.zeros((8, classes, n)), np.zeros((3, classes))
    step, k_step, residual, k_residual = work[0], work[1], work[2], work[3]
    search, k_search, moved, response = work[4], work[5], work[6], work[7]
    shift, b_residual, b_search = for_b[0], for_b[1], for_b[2]
    for m in range(classes):
        for i in range(n):
            residual[m, i] = pull[m, i] - ridge * a[m, i]
            b_residual[m] += pull[m, i]
    previous = np.inf
    for _ in range(2 * n * classes):
        _times(k, residual, k_residual)
        size = _dot(residual, k_residual)
        for m in range(classes):
            size += b_residual[m] ** 2
        if size <= max(enough, ROUNDING * _dot(residual, residual)):
            break
        carry, previous = size / previous, size
        for m in range(classes):
            b_search[m] = offset = b_residual[m] + carry * b_search[m]
            for i in range(n):
                search[m, i] = residual[m, i] + carry * search[m, i]
                k_search[m, i] = k_residual[m, i] + carry * k_search[m, i]
                moved[m, i] = k_search[m, i] + offset
        _curved(chances, moved, response)
        bend = _dot(moved, response) + ridge * _dot(search, k_search)
        if bend <= 0:
            break
        length = size / bend
        for m in range(classes):
            total = 0.0
            for i in range(n):
                step[m, i] += length * search[m, i]
                k_step[m, i] += length * k_search[m, i]
                residual[m, i] -= length * (response[m, i] + ridge * search[m, i])
                total += response[m, i]
            shift[m] += length * b_search[m]
            b_residual[m] -= length * total
    return step, k_step, shift


@kernel
def _log_loss(scores: Matrix, y: Indices, chances: Matrix) -> float:
    """Also writes the softmax into `chances`."""
    loss = 0.0
    for i in range(len(y)):
        highest, total = -np.inf, 0.0
        for m in range(len(scores)):
            highest = max(highest, scores[m, i])
        for m in range(len(scores)):
            chances[m, i] = np.exp(scores[m, i] - highest)
            total += chances[m, i]
        for m in range(len(scores)):
            chances[m, i] /= total
        loss += np.log(total) + (highest - scores[y[i], i])
    return loss


@kernel
def _curved(chances: Matrix, change: Matrix, out: Matrix) -> None:
    """The loss's second derivative times a change of the scores."""
    for i in range(chances.shape[1]):
        mean = 0.0
        for m in range(len(chances)):
            mean += chances[m, i] * change[m, i]
        for m in range(len(chances)):
            out[m, i] = chances[m, i] * (change[m, i] - mean)


@kernel
def _feasible_residuals(chances: Matrix, y: Indices, u: Matrix) -> None:
    """Mixes the least of one distribution into all the chances that makes each class sum to its size."""
    classes, n = chances.shape
    kept, sizes, totals = 1.0, np.zeros(classes), np.zeros(classes)
    for m in range(classes):
        for i in range(n):
            sizes[m] += y[i] == m
            totals[m] += chances[m, i]
        kept = min(kept, sizes[m] / totals[m])
    for m in range(classes):
        added = (sizes[m] - kept * totals[m]) / n
        for i in range(n):
            u[m, i] = (y[i] == m) - kept * chances[m, i] - added


@kernel
def _entropy(u: Matrix, y: Indices, multiple: float) -> float:
    total = 0.0
    for m in range(len(u)):
        for i in range(len(y)):
            chance = (y[i] == m) - multiple * u[m, i]
            total -= chance * np.log(chance) if chance > 0 else 0.0
    return total


@kernel
def _times(k: Matrix, v: Matrix, out: Matrix) -> None:
    """K times each row of v. The rows sum to zero, so the last needs no product."""
    last = len(v) - 1
    for i in range(len(k)):
        rest = 0.0
        for m in range(last):
            total = 0.0
            for j in range(len(k)):
                total += k[i, j] * v[m, j]
            out[m, i] = total
            rest -= total
        out[last, i] = rest


@kernel
def _dot(a: Matrix, b: Matrix) -> float:
    total = 0.0
    for m in range(len(a)):
        for i in range(a.shape[1]):
            total += a[m, i] * b[m, i]
    return total
