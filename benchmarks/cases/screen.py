from collections.abc import Callable

import numpy as np
from scipy import stats
from sklearn.feature_selection import f_classif, r_regression

from harness import Case, best_seconds, correlated, data_of
from widefold import Data

SHAPES = [(200, 20_000), (1_000, 2_500)]


def two_classes(n: int, p: int) -> Data:
    return data_of(*correlated(n, p))


def numeric(n: int, p: int) -> Data:
    x = correlated(n, p)[0]
    return data_of(x, x[:, 0] + x[:, 1] ** 2)


def timed(peer: Callable[[np.ndarray, np.ndarray], object]) -> Callable[[Data], float]:
    return lambda data: best_seconds(lambda: peer(data.x, data.y))


def two_sample(test: Callable[..., object], method: str) -> Callable[[Data], float]:
    return timed(lambda x, y: test(x[y == 0], x[y == 1], method=method))


def dcor_rowwise(method: str) -> Callable[[Data], float]:
    """For two classes, the distance between their codes is the distance that screen.dc uses."""

    def seconds(data: Data) -> float:
        import dcor

        x, y = data.x.T.copy(), np.tile(data.y.astype(float), (len(data.features), 1))
        dcor.rowwise(dcor.distance_correlation_sqr, x[:2], y[:2], method=method)
        return best_seconds(lambda: dcor.rowwise(dcor.distance_correlation_sqr, x, y, method=method))

    return seconds


def leverage_by_svd(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)
    return sum((y == k).sum() * (left[y == k, :-1].mean(axis=0) @ right[:-1]) ** 2 for k in np.unique(y))


def sirs_by_cumsum(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return ((stats.zscore(x)[y.argsort()].cumsum(axis=0) / len(y)) ** 2).mean(axis=0)


def range_of_means(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.ptp([x[y == k].mean(axis=0) for k in np.unique(y)], axis=0) / x.std(axis=0)


def case(name: str, study: Callable[[int, int], Data], **peers: Callable[[Data], float]) -> Case:
    return Case(
        step={"use": f"screen.{name}"},
        study=study,
        shapes=SHAPES,
        ours=lambda screen, data: screen.score(data),
        peers={peer.replace("_", " "): seconds for peer, seconds in peers.items()},
        label="(numeric)" if study is numeric else "",
    )


DCOR = {"dcor_AVL": dcor_rowwise("avl"), "dcor_mergesort": dcor_rowwise("mergesort")}
CASES = [
    case("f", two_classes, sklearn=timed(f_classif)),
    case("whitened", two_classes),
    case("wls", two_classes, NumPy_SVD=timed(leverage_by_svd)),
    case("mv", two_classes, SciPy=two_sample(stats.cramervonmises_2samp, "asymptotic")),
    case("emv", two_classes),
    case("kolmogorov", two_classes, SciPy=two_sample(stats.ks_2samp, "exact")),
    case("kolmogorov", numeric),
    case("dc", two_classes, **DCOR),
    case("dc", numeric, **DCOR),
    case("sis", numeric, sklearn=timed(r_regression)),
    case("sirs", numeric, NumPy=timed(sirs_by_cumsum)),
    case("psis", two_classes, NumPy=timed(range_of_means)),
]
