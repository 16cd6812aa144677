"""Peers: R's kerndwd, glmnet, pamr and sparseLDA, scikit-learn, and PyPI's dwd.

PEER_PYTHON names an interpreter that has dwd and cvxpy, if this one has not.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from harness import Case, best_seconds, correlated, data_of, r_seconds
from widefold.estimators.fitting import fit_model
from widefold.estimators.workflows import workflow_for
from widefold_plugins.classify.dwd import Dwd
from widefold_plugins.classify.fivm import Fivm
from widefold_plugins.classify.klr import RIDGES
from widefold_plugins.classify.svm import COSTS
from widefold_plugins.solvers.kernel_logistic.solver import solve

SHAPES = [(60, 2_000), (100, 20_000)]
TEN_FEATURES = {"gamma": 0.03, "ridge": 0.3, "size": 10}
CLASSICAL = {"balanced": False, "intercept": "plain"}
SAME_DIRECTION = np.cos(np.radians(0.05))

CONE_PROGRAM = """
import time, numpy as np
from dwd.socp_dwd import DWD
given = np.load("given.npz")
started = time.perf_counter()
found = DWD(C=float(given["c"])).fit(given["x"], given["y"]).coef_[0]
print(time.perf_counter() - started, found @ given["w"] / np.linalg.norm(found))
"""


@numba.njit
def exhaustive_path(by_feature, y, gamma, ridge, size):
    """A compiled, warm-started fit of every candidate at every step, by the same solver."""
    n = len(y)
    kernel, extended, scores, chosen = np.ones((n, n)), np.ones((n, n)), np.zeros((2, n)), [-1]
    for _ in range(size):
        least, best = np.inf, (0, kernel, scores)
        for j, z in enumerate(by_feature):
            if j not in chosen:
                for i in range(n):
                    for k in range(i):
                        extended[i, k] = extended[k, i] = kernel[i, k] * np.exp(-gamma * (z[i] - z[k]) ** 2)
                objective, _, a, b, _ = solve(extended, y, 2 * ridge, scores, np.inf)
                if objective < least:
                    least, best = objective, (j, extended.copy(), a @ extended + b.reshape(-1, 1))
        chosen.append(best[0])
        kernel, scores = best[1], best[2]
    return chosen[1:]


def exhaustive(data):
    given = StandardScaler().fit_transform(data.x).T.copy(), data.y.copy(), *TEN_FEATURES.values()
    assert exhaustive_path(*given) == Fivm(**TEN_FEATURES).fit(data)["columns"].tolist()
    return best_seconds(lambda: exhaustive_path(*given))


def dwd_solution(data):
    """Our unit direction, the C that gives it, and the same penalty in kerndwd's form."""
    x, sign, state = data.x, 2 * data.y - 1, Dwd(**CLASSICAL).fit(data)
    c = 100 / np.median([((x[sign < 0] - row) ** 2).sum(axis=1) for row in x[sign > 0]])
    margins = sign * Dwd().apply(state, data)[:, 1]
    ridge = np.linalg.norm((sign / margins.clip(1) ** 2) @ x) / len(x) / np.sqrt(c)
    return state["weights"][0] / np.linalg.norm(state["weights"]), c, ridge


def pypi_dwd(data):
    w, c, _ = dwd_solution(data)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), x=data.x, y=data.y, w=w, c=c)
        line = [os.environ.get("PEER_PYTHON", sys.executable), "-c", CONE_PROGRAM]
        seconds, cosine = map(float, subprocess.check_output(line, cwd=folder).split())
    assert cosine > SAME_DIRECTION
    return seconds


def kerndwd(data):
    """At the loosest tolerance that gives the same direction."""
    w, _, ridge = dwd_solution(data)
    job = f"v <- crossprod(x, kerndwd(x, y, vanilladot(), {ridge}, eps = eps)$alpha[-1])"
    setup = f"""library(kerndwd); for (eps in 10^-(5:18)) {{
        {job}; same <- sum(v * w) / sqrt(sum(v^2)) > {SAME_DIRECTION}; if (same) break }}; stopifnot(same)"""
    return r_seconds(setup, job, x=data.x, y=data.y, w=w)


def in_r(package, job):
    return {package: lambda data: r_seconds(f"library({package})", job, x=data.x, y=data.y)}


def in_scikit_learn(job):
    return {"scikit-learn": lambda data: best_seconds(lambda: job(data.x, data.y))}


def tuned_svm(x, y):
    z = StandardScaler().fit_transform(x)
    GridSearchCV(SVC(kernel="precomputed"), {"C": COSTS}).fit(z @ z.T / x.shape[1], y)


def tuned_klr(x, y):
    model = LogisticRegressionCV(Cs=np.reciprocal(RIDGES), scoring="neg_log_loss")
    make_pipeline(StandardScaler(), Nystroem(n_components=len(x)), model).fit(x, y)


def glmnet(l1_ratio):
    path = "nfolds = 5, nlambda = 25, lambda.min.ratio = 0.01"
    return in_r("glmnet", f"cv.glmnet(x, y, family = 'binomial', alpha = {l1_ratio}, {path})")


def tuned_fit(classifier, data):
    """One fit, or five folds along the path and then one fit, as the peers do it."""
    if len(classifier.path()) == 1:
        return classifier.path()[0].fit(data)
    settings = classifier.model_dump(exclude_unset=True) | {"calibrate": False}
    return fit_model(workflow_for(classifier.name, settings), data)


def case(name, label="", peers=None, shapes=SHAPES, **settings):
    return Case(
        step={"use": f"classify.{name}", **settings},
        study=lambda n, p: data_of(*correlated(n, p)),
        shapes=shapes,
        ours=tuned_fit,
        peers=peers or {},
        label=label,
    )


PAMR = "d <- list(x = t(x), y = factor(y)); capture.output(cv <- pamr.cv(pamr.train(d), d, nfold = 5))"
SPARSE_LDA = "sda(normalize(x)$Xc, factor(y), stop = -10)"

CASES = [
    case(
        "fivm", "(10 features)", {"exhaustive search": exhaustive}, [(40, 2_000), (35, 7_129)], **TEN_FEATURES
    ),
    case("fivm", "(tuned)"),
    case("dwd", "(beside the cone program)", {"PyPI dwd": pypi_dwd}, SHAPES[1:], **CLASSICAL),
    case("dwd", "", {"kerndwd": kerndwd}, **CLASSICAL),
    case("dwd", "(Gaussian)", kernel="gaussian"),
    case("mean_difference", "", in_scikit_learn(NearestCentroid().fit)),
    case("lda", "", in_scikit_learn(LinearDiscriminantAnalysis().fit)),
    case("klr", "(tuned)", in_scikit_learn(tuned_klr)),
    case("ivm", "(tuned)"),
    case("svm", "(tuned)", in_scikit_learn(tuned_svm)),
    case("lasso", "(tuned)", glmnet(1)),
    case("lasso", "(elastic net, tuned)", glmnet(0.5), l1_ratio=0.5),
    case("sda", "(10 features)", in_r("sparseLDA", SPARSE_LDA), size=10),
    case("shrunken", "(tuned)", in_r("pamr", PAMR)),
]
