import warnings
from functools import cache

import numpy as np
from sklearn.mixture import GaussianMixture

from harness import Case, best_seconds  # isort: skip
from designed import NESTED, eight_clusters
from widefold import Data
from widefold_plugins.solvers.mixture.mixture import Mixture, Moments, Points

ITERATIONS = 10
STEP = {"use": "cluster.rate_distortion", "by": "values"} | NESTED


@cache
def start(data: Data) -> tuple[Points, Moments]:
    points = Points(data.x[::2])
    return points, points.partitioned(np.arange(points.count) % 8, 8)


def iterate(_: object, data: Data) -> None:
    points, moments = start(data)
    for _ in range(ITERATIONS):
        moments = points.expect(Mixture.maximising(moments, np.ones((8, 6), bool)))[0]


def scikit_learn_iterations(data: Data) -> float:
    """The difference between a longer and a shorter fit, which leaves out starting and finishing."""
    profiles = np.ascontiguousarray(data.x[::2].T)

    def seconds(iterations: int) -> float:
        mixture = GaussianMixture(8, tol=0, max_iter=iterations, init_params="random", random_state=0)
        with warnings.catch_warnings(action="ignore"):
            return best_seconds(lambda: mixture.fit(profiles))

    return seconds(1 + ITERATIONS) - seconds(1)


def study(n: int, p: int) -> Data:
    """The replicates differ a little, or a run would take them for copies of one sample."""
    data = eight_clusters(genes=p)[0]
    return data.with_matrix(data.x + np.random.default_rng(0).normal(scale=1e-3, size=(n, p)), data.features)


CASES = [
    Case(
        STEP | {"clusters": 8},
        study,
        [(12, 20_000), (12, 200_000)],
        iterate,
        {"scikit-learn": scikit_learn_iterations},
        f"({ITERATIONS} EM iterations)",
    ),
    Case(
        STEP, study, [(12, 1_000), (12, 20_000)], lambda step, data: step.cluster(data, None), label="(whole)"
    ),
]
