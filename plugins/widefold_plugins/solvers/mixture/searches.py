"""Ways to choose, by BIC, which coefficients each cluster's mean uses."""

from collections.abc import Callable, Iterable

import numpy as np

from widefold import Mask, Matrix
from widefold_plugins.solvers.linear.subsets import MOST_FOR_HULL, Curves, curves, members
from widefold_plugins.solvers.mixture.mixture import Fitted, Moments, Points

MOST_ROUNDS = 10
PATIENCE = 3

Selection = Callable[[Points, Fitted, int], Fitted]
"""Improves on a fit. Only that many coordinates, the last ones, may be held at zero."""


def line_search(points: Points, best: Fitted, count: int) -> Fitted:
    """Gives all clusters one price per coefficient, and raises it while that may still pay."""
    price_in_bic, tried = np.log(points.count), {best.free.tobytes()}
    for _ in range(MOST_ROUNDS):
        start, failures = best, 0
        distortions = cluster_curves(start.moments, count)
        for slope in _slopes(distortions.gains, price_in_bic / 2):
            free = _free(points, distortions, slope)
            if free.tobytes() not in tried:
                tried.add(free.tobytes())
                best, before = lowest_bic([best, points.fit(start.moments, free)]), best
                failures = 0 if best is not before else failures + (slope > price_in_bic)
            if failures == PATIENCE:
                break
        if best is start:
            break
    return best


def backward(points: Points, best: Fitted, count: int) -> Fitted:
    """Tries dropping each cluster's cheapest coefficient, and keeps the best of those fits."""
    while True:
        trials = [
            points.fit(best.moments, _without_cheapest(best, cluster, count))
            for cluster in np.flatnonzero(best.free[:, -count:].any(axis=1)).tolist()
        ]
        if (winner := lowest_bic([best, *trials])) is best:
            return best
        best = winner


def classification_em(points: Points, full: Fitted, count: int) -> Fitted:
    """Each cluster chooses alone, on the points that it holds outright."""
    moments = points.partitioned(points.assign(full.mixture)[0], len(full.free))
    if not moments.viable:
        return full
    free = _free(points, cluster_curves(moments, count), np.log(points.count))
    return points.fit(moments, free) or full


SELECTIONS: dict[str, Selection] = {"hull": line_search, "backward": backward, "cem": classification_em}


def lowest_bic(fits: Iterable[Fitted | None]) -> Fitted:
    """The first of any that tie."""
    return min(filter(None, fits), key=lambda fit: fit.bic)


def cluster_curves(moments: Moments, count: int) -> Curves:
    """The gain is minus the distortion: twice the loss in expected log-likelihood."""
    gains, subsets = [], []
    for size, mean, scatter in zip(moments.sizes, moments.means, moments.scatters, strict=True):
        precision = np.linalg.inv(scatter[-count:, -count:])
        found = curves(
            precision, precision @ mean[-count:, None], "hull" if count <= MOST_FOR_HULL else "backward"
        )
        gains.append(-size * np.log1p((found.gains[-1] - found.gains).clip(0)))
        subsets.append(found.subsets)
    return Curves("hull", np.hstack(gains), np.hstack(subsets))


def _slopes(gains: Matrix, lowest: float) -> list[float]:
    """The lowest price, then one just past each at which some cluster's subset changes."""
    breakpoints = []
    for curve in gains.T:
        size = 0
        while size < len(curve) - 1:
            rises = (curve[size + 1 :] - curve[size]) / np.arange(1, len(curve) - size)
            breakpoints.append(rises.max() * (1 + 1e-9))
            size += 1 + int(rises.argmax())
    return [lowest, *sorted(slope for slope in breakpoints if slope > lowest)]


def _free(points: Points, distortions: Curves, slope: float) -> Mask:
    count = len(distortions.gains) - 1
    chosen = members(distortions.chosen(slope), count)
    return np.hstack([np.ones((len(chosen), points.size - count), bool), chosen])


def _without_cheapest(fit: Fitted, cluster: int, count: int) -> Mask:
    free, mean, scatter = fit.free.copy(), fit.moments.means[cluster], fit.moments.scatters[cluster]

    def cost(dropped: int) -> float:
        held = np.append(np.flatnonzero(~free[cluster]), dropped)
        return mean[held] @ np.linalg.solve(scatter[np.ix_(held, held)], mean[held])

    free[cluster, min((j for j in range(len(mean) - count, len(mean)) if free[cluster, j]), key=cost)] = False
    return free
