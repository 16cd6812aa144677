import numpy as np

from widefold import Data, Indices, Labels, Matrix, Scorer, Screen, Vector, kernel
from widefold.numerics import reciprocal
from widefold_plugins.solvers.screening.cdf_gaps import gaps_from_overall
from widefold_plugins.solvers.screening.sorting import Order, order_and_spacings


class DistanceCorrelation(Screen):
    """The squared distance correlation, which sees any kind of dependence.

    A good default for a numeric response, since it also finds curves that turn back and changes in
    spread. It works on the values, not their ranks, so take logs of skewed features first. For classes
    it uses only whether two samples share one.
    """

    name = "screen.dc"
    title = "distance correlation"
    separable = True
    citation = "Li, Zhong and Zhu (2012), Journal of the American Statistical Association 107:1129"
    responses = ("classes", "numeric", "survival")

    def prepare(self, data: Data) -> Scorer:
        order, spacings = order_and_spacings(data)
        # With features and response in units of their distance deviation, covariance is correlation.
        spacings *= reciprocal(_distance_deviations(spacings, len(data.x)))[:, None]

        def score(labels: Labels) -> Matrix:
            if (numbers := labels.numbers()) is None:
                return gaps_from_overall(order, spacings, labels, _class_weights(labels), power=2)
            return np.stack([_numeric_scores(order, spacings, y) for y in numbers])

        return score


def _class_weights(labels: Labels) -> Matrix:
    """The covariance with classes is the sum of 2 share_k ** 2 times the integral of (F_k - F) ** 2."""
    shares = labels.one_hot().mean(axis=2)
    squares, cubes = ((shares**power).sum(axis=1, keepdims=True) for power in (2, 3))
    return 2 * shares**2 * reciprocal(np.sqrt(squares - 2 * cubes + squares**2))


def _numeric_scores(order: Order, spacings: Matrix, y: Vector) -> Vector:
    n, rising = len(y), y.argsort()
    ordered = y[rising] - y[rising[n // 2]]
    ordered *= reciprocal(_distance_deviations(np.diff(ordered)[None], n))
    to_all = (2 * np.arange(n) + 2 - n) * ordered - 2 * ordered.cumsum() + ordered.sum()
    ranks, scores = rising.argsort(), np.empty(len(order))
    leaves = (2 ** (n - 1).bit_length() + ranks).astype(np.uint64)
    _covariances(order, spacings, ordered[ranks], to_all[ranks], leaves, scores)
    return scores


@kernel
def _distance_deviations(spacings: Matrix, n: int) -> Vector:
    """The root of the distance variance, which is 4 times the integral of (F(s) (1 - F(t))) ** 2, s <= t."""
    deviations = np.empty(len(spacings))
    for j in range(len(spacings)):
        total = earlier = 0.0
        for rank in range(n - 1):
            lower = spacings[j, rank] * (rank + 1.0) ** 2
            total += spacings[j, rank] * (n - rank - 1.0) ** 2 * (lower + 2 * earlier)
            earlier += lower
        deviations[j] = 2 * np.sqrt(total) / n**2
    return deviations


@kernel
def _covariances(
    order: Order, spacings: Matrix, y: Vector, to_all: Vector, leaves: Indices, scores: Vector
) -> None:
    """Each spacing counts by the doubly centred distances in y between the samples on its two sides.

    `to_all` is a sample's total distance to the others. A binary tree over the ranks of y holds the
    count and sum of the samples passed. A node's sibling lies wholly on one side of it, so the
    distance to all of them takes log n steps.
    """
    n, one = len(y), np.uint64(1)
    grand, tree = to_all.sum() / n**2, np.empty(leaves.max() + one + one, np.complex128)
    for j in range(len(order)):
        tree[:] = 0
        total = across = passed = 0.0
        for rank in range(n - 1):
            sample = order[j, rank]
            value, node, to_passed = y[sample], leaves[sample], 0.0
            while node > one:
                sibling = tree[node ^ one]
                to_passed += abs(value * sibling.real - sibling.imag)
                tree[node] += complex(1, value)
                node >>= one
            across += to_all[sample] - 2 * to_passed
            passed += to_all[sample]
            below = rank + 1
            total += spacings[j, rank] * (across - passed * (1 - 2 * below / n) - grand * below**2)
        scores[j] = max(2 * total / n**2, 0.0)
