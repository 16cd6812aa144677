from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

from harness import Case, best_seconds, correlated, data_of, r_seconds
from widefold import Data

SHAPES = [(200, 20_000), (1_000, 2_500)]


def intensities(n: int, p: int) -> Data:
    return data_of(np.exp(correlated(n, p)[0] + 5))


def counts(n: int, p: int) -> Data:
    rng = np.random.default_rng(0)
    return data_of(rng.poisson(np.exp(correlated(n, p)[0] / 3 + rng.normal(3, 2, p))))


def with_gaps(n: int, p: int) -> Data:
    x = correlated(n, p)[0]
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    return data_of(x)


def betas(n: int, p: int) -> Data:
    return data_of(1 / (1 + np.exp(correlated(n, p)[0])))


def sklearn(transformer: Any) -> dict[str, Callable[[Data], float]]:
    return {"sklearn": lambda data: best_seconds(lambda: transformer.fit_transform(data.x))}


def in_r(library: str, job: str) -> dict[str, Callable[[Data], float]]:
    return {library: lambda data: r_seconds(f"library({library})", job, x=data.x.T)}


def case(name: str, study: Callable[[int, int], Data], peers: Any, shapes: Any = SHAPES, **step: Any) -> Case:
    return Case(
        step={"use": f"normalize.{name}", **step},
        study=study,
        shapes=shapes,
        ours=lambda method, data: method.apply(method.fit(data), data),
        peers=peers,
        label=step.get("method", ""),
    )


CASES = [
    case("log", intensities, in_r("base", "log2(x + 1)")),
    case("antilog", with_gaps, in_r("base", "2^x - 1")),
    case("logit", betas, in_r("base", "{b <- pmin(pmax(x, 0.001), 0.999); log2(b / (1 - b))}")),
    case("level", intensities, in_r("limma", "normalizeMedianValues(x)"), logs=False),
    case("quantile", intensities, in_r("limma", "normalizeQuantiles(x)")),
    case("standardize", intensities, sklearn(StandardScaler())),
    case("winsorize", intensities, {}),
    case("cpm", counts, in_r("edgeR", "cpm(x, colSums(x) * calcNormFactors(x), log = TRUE)")),
    case("filter", counts, sklearn(VarianceThreshold(10)), min_variance=10),
    case("impute", with_gaps, sklearn(SimpleImputer(strategy="median")), method="median"),
    case("impute", with_gaps, sklearn(KNNImputer()), [(140, 150), (200, 5_000)], method="neighbours"),
]
