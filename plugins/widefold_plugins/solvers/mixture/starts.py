"""The unconstrained mixture that selection starts from."""

from contextlib import suppress

import numpy as np
from scipy.cluster.vq import ClusterError, kmeans2, vq

from widefold import Indices, Matrix
from widefold_plugins.solvers.mixture.mixture import Fitted, Points
from widefold_plugins.solvers.mixture.searches import lowest_bic

K_MEANS_RUNS = 10
MOST_FOR_K_MEANS = 2000


def full_fit(points: Points, shapes: Matrix, clusters: int, starts: int, seed: int) -> Fitted | None:
    """The best of a few EM runs. `shapes` has the points in rows, placed as their profiles are."""
    rng, free, fits = np.random.default_rng([seed, clusters]), np.ones((clusters, points.size), bool), []
    for _ in range(starts):
        labels = _k_means(shapes, clusters, rng)
        # A k-means cluster of a few outliers may still grow, so only EM's result is judged.
        if labels is not None and (fit := points.fit(points.partitioned(labels, clusters), free)):
            fits.append(fit)
    return lowest_bic(fits) if fits else None


def _k_means(shapes: Matrix, clusters: int, rng: np.random.Generator) -> Indices | None:
    sample = shapes[rng.permutation(len(shapes))[:MOST_FOR_K_MEANS]]
    runs = []
    for _ in range(K_MEANS_RUNS if len(np.unique(sample, axis=0)) >= clusters else 0):
        with suppress(ClusterError):
            runs.append(kmeans2(sample, clusters, minit="++", missing="raise", seed=rng)[0])
    if not runs:
        return None
    return vq(shapes, min(runs, key=lambda centres: (vq(sample, centres)[1] ** 2).sum()))[0].astype(np.int64)
