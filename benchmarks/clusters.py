"""How well each search recovers eight sparse cluster profiles, and how often BIC finds their number.

python benchmarks/clusters.py [DATA_SETS]
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import harness  # noqa: F401  # isort: skip  (it puts the tests' helpers on the path)
from designed import CLUSTER_COEFFICIENTS, NESTED, eight_clusters
from widefold import Data
from widefold_plugins.cluster.rate_distortion import RateDistortionClusters
from widefold_plugins.solvers.mixture.mixture import Points
from widefold_plugins.solvers.mixture.profiles import Profiles
from widefold_plugins.solvers.mixture.searches import SELECTIONS
from widefold_plugins.solvers.mixture.starts import full_fit

METHOD = RateDistortionClusters(**NESTED, by="values")
NEEDED = CLUSTER_COEFFICIENTS[:, 1:] != 0
EVERYTHING = np.ones((8, 6), bool)


def profiles_of(data: Data) -> Profiles:
    return Profiles.of(data, METHOD.design_for(data), np.arange(data.x.shape[1]), METHOD.by)


def selections(spread: float, count: int) -> None:
    """From the full model at the true clusters, so that only the selection differs."""
    rows = {search: [] for search in SELECTIONS}
    for seed in range(count):
        data, truth = eight_clusters(seed, spread=spread)
        points = Points(profiles_of(data).values)
        if (full := points.fit(points.partitioned(truth, 8), EVERYTHING)) is None:
            continue
        for search, select in SELECTIONS.items():
            points.iterations = 0
            fit = select(points, full, 5)
            used = fit.free[:, 1:]
            rows[search].append(
                [fit.bic - full.bic, (used & ~NEEDED).sum(), (NEEDED & ~used).sum(), points.iterations]
            )
    for search, row in rows.items():
        print("| {} | {} | {:.1f} | {:.2f} | {:.2f} | {:.0f} |".format(spread, search, *np.mean(row, axis=0)))


def numbers_of_clusters(count: int) -> None:
    sparse = full = 0
    for seed in range(count):
        data = eight_clusters(seed)[0]
        sparse += len(METHOD.cluster(data, None).summary["clusters"]) == 8
        profiles = profiles_of(data)
        fits = (
            full_fit(Points(profiles.values), profiles.shapes(), k, METHOD.starts, seed) for k in range(1, 13)
        )
        full += len(min(filter(None, fits), key=lambda fit: fit.bic).free) == 8
    print(f"\nBIC chose 8 clusters in {sparse} of {count} data sets, and in {full} without selection.")


if __name__ == "__main__":
    data_sets = int(sys.argv[1]) if sys.argv[1:] else 30
    print("| spread | search | BIC less the full model's | false coefficients | missed | EM iterations |")
    print("|---" * 6 + "|")
    with threadpool_limits(1):
        selections(0.5, data_sets)
        selections(0.8, data_sets)
        numbers_of_clusters(data_sets)
