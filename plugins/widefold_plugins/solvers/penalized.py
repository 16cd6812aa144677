"""Linear models with an elastic-net penalty, along a falling penalty, for a stack of label vectors.

Each Newton step minimises the loss's quadratic expansion by coordinate descent on a small working set.
The optimality conditions over all features, one matrix product for the stack, decide what enters it.
A vector's solution does not depend on the others in its stack.
"""

from collections import deque

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel
from widefold_plugins.solvers.losses import Loss

SHARES = [float(f"{share:.3g}") for share in np.geomspace(1, 1e-5, 61)]
"""Of the largest penalty: the steps by which every fit comes down, with few enough digits to be typed."""
MOST_STEPS, MOST_SWEEPS = 200, 2000
SWEEPS_BEFORE_JUMP = 6
SLOPE_ROUNDING = 1e-8
LEAST_CURVATURE, LEAST_L1_RATIO = 1e-6, 1e-3
LONGEST_STEP = 2.0
"""How far a Newton step may move any sample's linear predictor."""


class ElasticNet:
    def __init__(self, by_feature: Matrix, loss: Loss, l1_ratio: float, tolerance: float) -> None:
        """`by_feature` is features by samples, in C order. `tolerance` is a share of the penalty."""
        self.by_feature, self.loss, self.l1_ratio, self.tolerance = by_feature, loss, l1_ratio, tolerance
        self.intercepts = loss.intercepts()
        self.predictors = self.intercepts[..., None].repeat(by_feature.shape[1], axis=2)
        self.weights = np.zeros((*self.intercepts.shape, len(by_feature)))
        """Vectors by outputs by features."""
        self.working = np.zeros(self.weights.shape, bool)
        self.slopes = self._slopes(np.arange(len(self.weights)))
        self.penalties = self.largest_penalties = np.abs(self.slopes).max(axis=(1, 2)) / max(
            l1_ratio, LEAST_L1_RATIO
        )
        self.converged, self._shares = np.ones(len(self.weights), bool), deque(SHARES)

    def descend_to(self, penalties: Vector | float) -> None:
        """Solves at these, which must not be above the last."""
        wanted = np.broadcast_to(penalties, len(self.weights))
        while self._shares and (self._shares[0] * self.largest_penalties > wanted).any():
            self.solve(np.maximum(self._shares.popleft() * self.largest_penalties, wanted))
        self.solve(wanted.astype(float))

    def columns(self, vector: int) -> Indices:
        """The features in use."""
        return np.flatnonzero((self.weights[vector] != 0).any(axis=0))

    def solve(self, penalties: Vector) -> None:
        lasso, ridge = penalties * self.l1_ratio, penalties * (1 - self.l1_ratio)
        allowed = self.tolerance * penalties * max(self.l1_ratio, LEAST_L1_RATIO) + SLOPE_ROUNDING
        pending = np.flatnonzero(penalties < self.penalties if self.l1_ratio else penalties)
        if pending.size:
            # Tibshirani's strong rule foresees nearly all the features that will enter.
            _renew(self.working, self.weights, self.slopes, 2 * lasso - self.penalties * self.l1_ratio)
        self.penalties, self.converged[pending] = penalties, True
        while pending.size:
            self.converged[self._newton(pending, lasso, ridge, allowed)] = False
            pending = pending[
                _admit(self.working, self.slopes, self._slopes(pending), pending, lasso + allowed)
            ]

    def _newton(self, vectors: Indices, lasso: Vector, ridge: Vector, allowed: Vector) -> Indices:
        """On the working sets. Gives the vectors that ran out of steps."""
        solution = self.working, self.weights, self.intercepts, self.predictors
        for _ in range(MOST_STEPS):
            expansion = self.loss.expansion(self.predictors[vectors], vectors)
            vectors = vectors[_steps(self.by_feature, *solution, *expansion, vectors, lasso, ridge, allowed)]
            if not vectors.size:
                break
        return vectors

    def _slopes(self, vectors: Indices) -> Matrix:
        residuals = self.loss.expansion(self.predictors[vectors], vectors)[0]
        samples = residuals.shape[2]
        return (residuals.reshape(-1, samples) / samples @ self.by_feature.T).reshape(
            *residuals.shape[:2], -1
        )


@kernel
def _renew(working: Mask, weights: Matrix, slopes: Matrix, bars: Vector) -> None:
    for v in range(len(working)):
        for m in range(working.shape[1]):
            for j in range(working.shape[2]):
                working[v, m, j] = (weights[v, m, j] != 0) | (abs(slopes[v, m, j]) > bars[v])


@kernel
def _admit(working: Mask, slopes: Matrix, new_slopes: Matrix, vectors: Indices, bars: Vector) -> Mask:
    """Keeps the new slopes, and says which vectors had features outside their set that want to enter."""
    admitted = np.zeros(len(vectors), np.bool_)
    for at, v in enumerate(vectors):
        for m in range(working.shape[1]):
            inside, old, new, entering = working[v, m], slopes[v, m], new_slopes[at, m], 0
            for j in range(len(new)):
                wants = abs(new[j]) > bars[v]
                entering += wants & ~inside[j]
                inside[j] |= wants
                old[j] = new[j]
            admitted[at] |= entering > 0
    return admitted


@kernel
def _steps(
    by_feature: Matrix,
    working: Mask,
    weights: Matrix,
    intercepts: Matrix,
    predictors: Matrix,
    residuals: Matrix,
    w: Matrix,
    u: Matrix,
    vectors: Indices,
    lasso: Vector,
    ridge: Vector,
    allowed: Vector,
) -> Mask:
    """One Newton step for each vector that is not yet optimal on its working set. Says which those were."""
    moved = np.zeros(len(vectors), np.bool_)
    for at, v in enumerate(vectors):
        outputs, features = np.nonzero(working[v])
        # The intercepts come last, as features of ones that have no penalty.
        count, samples = len(features) + len(intercepts[v]), by_feature.shape[1]
        z, output = np.ones((count, samples)), np.empty(count, np.int64)
        start, penalties = np.empty(count), np.zeros((count, 2))
        for c in range(len(features)):
            for i in range(samples):
                z[c, i] = by_feature[features[c], i]
            output[c], start[c] = outputs[c], weights[v, outputs[c], features[c]]
            penalties[c, 0], penalties[c, 1] = lasso[v], ridge[v]
        for m in range(len(intercepts[v])):
            output[len(features) + m], start[len(features) + m] = m, intercepts[v, m]
        missed = _violation(z, output, start, penalties, residuals[at])
        if missed <= allowed[v]:
            continue
        moved[at] = True
        end = _descend(
            z, output, start, penalties, residuals[at].copy(), w[at], u[at], max(missed / 30, allowed[v] / 4)
        )
        length = _advance(z, output, start, end, predictors[v])
        for c in range(count):
            value = end[c] if length == 1 else start[c] + length * (end[c] - start[c])
            if c < len(features):
                weights[v, output[c], features[c]] = value
            else:
                intercepts[v, output[c]] = value
    return moved


@kernel
def _violation(z: Matrix, output: Indices, values: Vector, penalties: Matrix, residuals: Matrix) -> float:
    """How far the coefficients are from their optimality conditions."""
    worst = 0.0
    for c in range(len(z)):
        slope = _dot(z[c], residuals[output[c]]) / z.shape[1] - penalties[c, 1] * values[c]
        missed = abs(slope - penalties[c, 0] * np.sign(values[c])) - penalties[c, 0] * (values[c] == 0)
        worst = max(worst, missed)
    return worst


@kernel
def _descend(
    z: Matrix,
    output: Indices,
    start: Vector,
    penalties: Matrix,
    residuals: Matrix,
    w: Matrix,
    u: Matrix,
    tolerance: float,
) -> Vector:
    """The least of the penalized quadratic. Sweeps skip the zeros until the others have settled."""
    samples, values, curvatures = z.shape[1], start.copy(), np.empty(len(z))
    # What the steps so far add to u'(change of the predictors), sample by sample.
    coupling = np.zeros(samples)
    for c in range(len(z)):
        total = 0.0
        for i in range(samples):
            total += z[c, i] ** 2 * (w[output[c], i] - (u[output[c], i] ** 2 if len(u) else 0.0))
        curvatures[c] = max(total / samples, LEAST_CURVATURE)
    whole_sweep = True
    for sweep in range(1, MOST_SWEEPS):
        if sweep % SWEEPS_BEFORE_JUMP == 0 and len(w) == 1 and not len(u):
            _jump(z, values, penalties, residuals[0], w[0])
        largest = 0.0
        for c in range(len(z)):
            if values[c] == 0 and not whole_sweep:
                continue
            column, own, curved = z[c], residuals[output[c]], w[output[c]]
            slope = _dot(column, own)
            for i in range(samples if len(u) else 0):
                slope += column[i] * u[output[c], i] * coupling[i]
            pull = slope / samples + curvatures[c] * values[c]
            new = np.sign(pull) * max(abs(pull) - penalties[c, 0], 0.0) / (curvatures[c] + penalties[c, 1])
            change = new - values[c]
            if change != 0:
                values[c], largest = new, max(largest, abs(change) * (curvatures[c] + penalties[c, 1]))
                for i in range(samples):
                    own[i] -= change * column[i] * curved[i]
                for i in range(samples if len(u) else 0):
                    coupling[i] += change * column[i] * u[output[c], i]
        if largest <= tolerance and whole_sweep:
            break
        whole_sweep = largest <= tolerance
    return values


@kernel
def _jump(z: Matrix, values: Vector, penalties: Matrix, residuals: Vector, w: Vector) -> None:
    """Solves for the features in use, as far as the first change of sign. Sweeps crawl among many."""
    used, samples = np.flatnonzero((values != 0) | (penalties[:, 0] == 0)), z.shape[1]
    if len(used) > samples:
        return
    columns, curved, slopes = (
        np.empty((len(used), samples)),
        np.empty((len(used), samples)),
        np.empty(len(used)),
    )
    for at, c in enumerate(used):
        for i in range(samples):
            columns[at, i], curved[at, i] = z[c, i], z[c, i] * w[i] / samples
        pull = penalties[c, 0] * np.sign(values[c]) + penalties[c, 1] * values[c]
        slopes[at] = _dot(z[c], residuals) / samples - pull
    system = curved @ columns.T
    for at, c in enumerate(used):
        system[at, at] += penalties[c, 1] + SLOPE_ROUNDING * (1 + system[at, at])
    step, length, blocking = np.linalg.solve(system, slopes), 1.0, -1
    for at, c in enumerate(used):
        if penalties[c, 0] and (values[c] + length * step[at]) * values[c] < 0:
            length, blocking = -values[c] / step[at], at
    for at, c in enumerate(used):
        change = -values[c] if at == blocking else length * step[at]
        values[c] += change
        for i in range(samples):
            residuals[i] -= change * samples * curved[at, i]


@kernel
def _advance(z: Matrix, output: Indices, start: Vector, end: Vector, predictors: Matrix) -> float:
    """Moves the predictors along the step, and gives the share of it that was taken."""
    change, longest = np.zeros(predictors.shape), 0.0
    for c in range(len(z)):
        for i in range(z.shape[1]):
            change[output[c], i] += (end[c] - start[c]) * z[c, i]
    for value in change.flat:
        longest = max(longest, abs(value))
    length = min(LONGEST_STEP / longest, 1.0)
    for m in range(len(change)):
        for i in range(z.shape[1]):
            predictors[m, i] += length * change[m, i]
    return length


@kernel
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
