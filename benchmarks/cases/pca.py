"""pcaL1 is built from source, against COIN-OR's Clp. At ten times bladder's size the R peers take
minutes, so they run there only if WIDEFOLD_SLOW_PEERS is set.
"""

import os

import numpy as np
from sklearn.decomposition import PCA

from harness import Case, best_seconds, correlated, data_of, r_seconds

COMPONENTS = 4
SHAPES = [(57, 22_283), (570, 22_283)]
R_SHAPES = SHAPES if os.environ.get("WIDEFOLD_SLOW_PEERS") else [SHAPES[0], (200, 5_000)]
FULL_RANK = {"dimensions": "all", "centre": "coordinate"}


def study(n, p):
    return data_of(correlated(n, p)[0])


def decompose(method, data):
    return method.project(method.fit(data), data, trained_on=True)


def in_r(package, function):
    return lambda data: r_seconds(f"library({package})", f"{function}(x, k = {COMPONENTS})", x=data.x)


def with_sklearn(data):
    return best_seconds(lambda: PCA(COMPONENTS, random_state=0).fit_transform(data.x))


def with_pcal1(data):
    """It allocates p by p, so it is given the SVD scores, at no charge."""
    vectors, lengths, _ = np.linalg.svd(data.x - np.median(data.x, axis=0), full_matrices=False)
    return r_seconds("library(pcaL1)", f"l1pcastar(x, {COMPONENTS}, center = FALSE)", x=vectors * lengths)


def case(name, shapes, peers=None, label="", **parameters):
    step = {"use": f"pca.{name}", "components": COMPONENTS, **parameters}
    return Case(step, study, shapes, decompose, peers or {}, label)


CASES = [
    case("classical", SHAPES, {"scikit-learn": with_sklearn}),
    case("spherical", R_SHAPES, {"rrcov": in_r("rrcov", "PcaLocantore")}),
    case("ranks", SHAPES),
    case("pursuit", R_SHAPES, {f"pcaPP {name}": in_r("pcaPP", name) for name in ("PCAgrid", "PCAproj")}),
    case("robpca", R_SHAPES, {"rrcov": in_r("rrcov", "PcaHubert")}),
    case("vl1", SHAPES),
    case("vl1", [(40, 2_000), (100, 2_000)], {"pcaL1": with_pcal1}, "at full rank", **FULL_RANK),
    case("l1", [SHAPES[0], (200, 5_000)]),
]
