"""Newton's method for DWD, on a Gram matrix.

It minimises the sum of weight * V(margin) over |w| <= 1, where V(u) is 1/u above a knee and linear
below. A vector w = X'a is held as the pair (a, Ka), so that the only costly step is a product with K.
"""

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel

TOLERANCE = 1e-11
"""Stop when a Newton step promises less than this share of the objective."""
ON_SPHERE = 1 - 1e-9
SUFFICIENT_FALL = 1e-4
SHORTEST_STEP = 1e-12
ROUNDING = 1e-15


@kernel
def solve_pairs(
    grams: Matrix,
    gram_of: Indices,
    labels: Indices,
    class_count: int,
    penalty: float,
    balanced: bool,
    corrected: bool,
    most_steps: int,
) -> tuple[Matrix, Matrix, Mask]:
    """For each row of labels and each pair of classes: coefficients, intercept and convergence.

    A margin is positive on the later class's side, and is 1 at the knee of the loss.
    """
    pair_count = class_count * (class_count - 1) // 2
    coefficients = np.zeros((len(labels), pair_count, labels.shape[1]))
    intercepts, converged = np.zeros((len(labels), pair_count)), np.ones(len(labels), np.bool_)
    rows = np.empty(labels.shape[1], np.int64)
    for problem in range(len(labels)):
        gram, pair = grams[gram_of[problem]], 0
        for earlier in range(class_count):
            negatives = _collect(labels[problem], earlier, rows, 0)
            for later in range(earlier + 1, class_count):
                members = rows[: _collect(labels[problem], later, rows, negatives)]
                intercepts[problem, pair], done = _solve_pair(
                    gram,
                    members,
                    negatives,
                    penalty,
                    balanced,
                    corrected,
                    most_steps,
                    coefficients[problem, pair],
                )
                converged[problem] &= done
                pair += 1
    return coefficients, intercepts, converged


@kernel
def _collect(labels: Indices, wanted: int, rows: Indices, count: int) -> int:
    for row in range(len(labels)):
        if labels[row] == wanted:
            rows[count] = row
            count += 1
    return count


@kernel
def _solve_pair(
    gram: Matrix,
    members: Indices,
    negatives: int,
    penalty: float,
    balanced: bool,
    corrected: bool,
    most_steps: int,
    out: Vector,
) -> tuple[float, bool]:
    """The first `negatives` members are one class, and the rest the other."""
    n = len(members)
    positives = n - negatives
    k, offsets = _centred(gram, members)
    typical = _typical_distance(k, negatives)
    if typical <= 0:
        return 0.0, True
    # In these units the knee of the loss is at 1.
    scale = penalty / typical
    for i in range(n):
        for j in range(n):
            k[i, j] *= scale
    sign, weight, difference = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        sign[i] = -1.0 if i < negatives else 1.0
        difference[i] = sign[i] / (negatives if i < negatives else positives)
        weight[i] = abs(difference[i]) if balanced else 1.0
    a, f = difference.copy(), np.dot(k, difference)
    _stretch(a, f, 1 / np.sqrt(_dot(a, f)) if _dot(a, f) > 1e-14 * penalty else 0.0)
    intercept, converged = _midpoint(f, negatives), True
    if most_steps:
        intercept, converged = _newton(k, sign, weight, a, f, intercept, most_steps)
    if corrected:
        intercept = corrected_intercept(k, negatives, a, f, intercept)
    mean = a.sum() / n
    for i in range(n):
        out[members[i]] = (a[i] - mean) * scale
        intercept -= out[members[i]] * offsets[i]
    return intercept, converged


@kernel
def _centred(gram: Matrix, members: Indices) -> tuple[Matrix, Vector]:
    """The members' Gram matrix about their own mean, and each one's product with that mean."""
    n = len(members)
    k, offsets = np.empty((n, n)), np.empty(n)
    for i in range(n):
        source, total = gram[members[i]], 0.0
        for j in range(n):
            k[i, j] = source[np.uint64(members[j])]
            total += k[i, j]
        offsets[i] = total / n
    grand = offsets.sum() / n
    for i in range(n):
        shift = grand - offsets[i]
        for j in range(n):
            k[i, j] += shift - offsets[j]
    return k, offsets


@kernel
def _typical_distance(k: Matrix, negatives: int) -> float:
    """The median squared distance between the classes, or the mean if most pairs coincide."""
    positives = len(k) - negatives
    distances = np.empty(negatives * positives)
    for i in range(negatives):
        for j in range(positives):
            other = negatives + j
            distances[i * positives + j] = k[i, i] + k[other, other] - 2 * k[i, other]
    mean = distances.sum() / len(distances)
    median = _median(distances)
    return median if median > 1e-10 * mean else mean


@kernel
def _median(values: Vector) -> float:
    """Quickselect with a branch-free partition; it reorders `values`."""
    middle = len(values) // 2
    low, high = 0, len(values)
    while high - low > 1:
        first, centre, last = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(first, centre), min(max(first, centre), last))
        split = _partition(values, low, high, pivot)
        if split == low:
            split = _partition(values, low, high, np.nextafter(pivot, np.inf))
            if middle < split or split == low:
                break
        low, high = (low, split) if middle < split else (split, high)
    below = values[middle] if len(values) % 2 else values[0]
    for i in range(middle):
        below = max(below, values[i])
    return (below + values[middle]) / 2


@kernel
def _partition(values: Vector, low: int, high: int, pivot: float) -> int:
    split = np.uint64(low)
    for i in range(np.uint64(low), np.uint64(high)):
        value = values[i]
        values[i] = values[split]
        values[split] = value
        split += np.uint64(value < pivot)
    return np.int64(split)  # type: ignore[return-value]


@kernel
def corrected_intercept(k: Matrix, negatives: int, a: Vector, f: Vector, plain: float) -> float:
    """Midway between the classes' means, less what each training sample adds to its own score.

    The rule is f = Ka with a summing to zero, and the first `negatives` samples are one class.
    """
    positives = len(f) - negatives
    separation = f[negatives:].sum() / positives - f[:negatives].sum() / negatives
    if min(negatives, positives) < 2 or separation <= 0:
        return plain
    inflation = _noise_of_mean(k, negatives, len(f)) - _noise_of_mean(k, 0, negatives)
    return _midpoint(f, negatives) + inflation / 2 * _dot(a, f) / separation


@kernel
def _midpoint(f: Vector, negatives: int) -> float:
    return -(f[:negatives].sum() / negatives + f[negatives:].sum() / (len(f) - negatives)) / 2


@kernel
def _noise_of_mean(k: Matrix, start: int, stop: int) -> float:
    """A class's summed variances over its size: the squared length that noise adds to its mean."""
    size, trace, total = stop - start, 0.0, 0.0
    for i in range(start, stop):
        trace += k[i, i]
        row = k[i, start:stop]
        for j in range(size):
            total += row[j]
    return (trace - total / size) / (size - 1) / size


@kernel
def _newton(
    k: Matrix, sign: Vector, weight: Vector, a: Vector, f: Vector, intercept: float, most_steps: int
) -> tuple[float, bool]:
    """Improves (a, f) in place, along the unit sphere while the loss pulls outward."""
    n = len(a)
    work = np.empty((10, n))
    pull, k_pull, curvature, step, k_step = work[0], work[1], work[2], work[3], work[4]
    for _ in range(most_steps):
        objective = imbalance = stiffness = 0.0
        for i in range(n):
            margin = sign[i] * (f[i] + intercept)
            inverse = 1 / max(margin, 1.0)
            objective += weight[i] * (inverse + max(1 - margin, 0.0))
            pull[i] = sign[i] * weight[i] * inverse**2
            curvature[i] = 2 * weight[i] * inverse**3 if margin > 1 else 0.0
            imbalance += pull[i]
            stiffness += curvature[i]
        # The intercept is solved for exactly, and so drops out of the system.
        stiffness += abs(imbalance) + 1e-12 * objective
        for i in range(n):
            pull[i] -= curvature[i] * imbalance / stiffness
        np.dot(k, pull, k_pull)
        at_edge = _dot(a, f) > ON_SPHERE
        sliding = at_edge and _dot(pull, f) > 0
        promised = _direction(k, a, f, stiffness, objective, sliding, work)
        if at_edge and not sliding and _dot(step, f) > 0:
            sliding = True
            promised = _direction(k, a, f, stiffness, objective, sliding, work)
        promised += imbalance**2 / stiffness
        shift = (imbalance - _dot(curvature, k_step)) / stiffness
        length, shrink = _step_length(
            sign, weight, a, f, intercept, step, k_step, shift, objective, promised, sliding
        )
        for i in range(n):
            a[i] = (a[i] + length * step[i]) * shrink
            f[i] = (f[i] + length * k_step[i]) * shrink
        intercept += length * shift
        pulled_inward = sliding and _dot(pull, f) < 0
        if length == 0 or (promised <= TOLERANCE * objective and not pulled_inward):
            return intercept, True
    return intercept, False


@kernel
def _direction(
    k: Matrix, a: Vector, f: Vector, stiffness: float, objective: float, sliding: bool, work: Matrix
) -> float:
    """Writes the Newton step into `work` by conjugate gradients; returns the fall that it promises."""
    pull, k_pull, curvature, step, k_step = work[0], work[1], work[2], work[3], work[4]
    residual, k_residual, search, k_search, response = work[5], work[6], work[7], work[8], work[9]
    n = len(a)
    # On the sphere this is the constraint's multiplier; inside, it keeps the step short.
    damping = np.sqrt(max(_dot(pull, k_pull), 0.0)) + 1e-10 * objective
    radial = _dot(pull, f) if sliding else 0.0
    for i in range(n):
        search[i] = residual[i] = pull[i] - radial * a[i]
        k_search[i] = k_residual[i] = k_pull[i] - radial * f[i]
        step[i] = k_step[i] = 0.0
    size = _dot(residual, k_residual)
    enough = max(size * min(0.01, np.sqrt(abs(size)) / objective), 1e-3 * TOLERANCE * objective * damping)
    # With fewer features than samples K is singular, and below this the residual is rounding.
    enough = max(enough, ROUNDING * np.trace(k) / n * _dot(pull, pull))
    promised = 0.0
    for _ in range(2 * n):
        if size <= enough:
            break
        along = _dot(curvature, k_search) / stiffness
        radial = bend = 0.0
        for i in range(n):
            response[i] = curvature[i] * (k_search[i] - along) + damping * search[i]
            radial += response[i] * f[i]
            bend += response[i] * k_search[i]
        if bend <= 0:
            break
        length, radial = size / bend, radial if sliding else 0.0
        for i in range(n):
            step[i] += length * search[i]
            k_step[i] += length * k_search[i]
        for i in range(n):
            residual[i] -= length * (response[i] - radial * a[i])
        promised += length * size
        np.dot(k, residual, k_residual)
        previous, size = size, _dot(residual, k_residual)
        carry = size / previous
        for i in range(n):
            search[i] = residual[i] + carry * search[i]
            k_search[i] = k_residual[i] + carry * k_search[i]
    return promised


@kernel
def _step_length(
    sign: Vector,
    weight: Vector,
    a: Vector,
    f: Vector,
    intercept: float,
    step: Vector,
    k_step: Vector,
    shift: float,
    objective: float,
    promised: float,
    sliding: bool,
) -> tuple[float, float]:
    """How far to go, and the factor that then brings w back into the unit ball."""
    here, outward, squared = _dot(a, f), _dot(step, f), _dot(step, k_step)
    length = 1.0
    if not sliding and squared > 0:
        length = min(length, (np.sqrt(outward**2 + squared * max(1 - here, 0.0)) - outward) / squared)
    while length > SHORTEST_STEP:
        shrink = 1 / np.sqrt(max(here + 2 * length * outward + length**2 * squared, 1.0))
        trial = 0.0
        for i in range(len(f)):
            margin = sign[i] * ((f[i] + length * k_step[i]) * shrink + intercept + length * shift)
            trial += weight[i] * (1 / max(margin, 1.0) + max(1 - margin, 0.0))
        if trial <= objective * (1 + 1e-14) - SUFFICIENT_FALL * length * promised:
            return length, shrink
        length /= 2
    return 0.0, 1.0


@kernel
def _stretch(a: Vector, f: Vector, factor: float) -> None:
    for i in range(len(a)):
        a[i] *= factor
        f[i] *= factor


@kernel
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
