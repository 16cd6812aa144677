import numpy as np
from scipy.stats import f_oneway, false_discovery_control, permutation_test

from harness import Case, best_seconds, correlated, data_of, r_seconds  # isort: skip
from designed import NESTED, counts, layout, step_columns, time_course
from widefold import Data

SHAPES = [(18, 20_000), (18, 200_000)]
PERMUTATIONS = 999
# The peers do not shuffle.
TEXTBOOK = NESTED | {"calibrate": False}


def course(n: int, p: int) -> Data:
    x, sheet, _ = time_course(genes=p, changed=p // 5, sheet=layout(n // 6))
    return data_of(x, sheet=sheet)


def limma(job: str) -> dict:
    def seconds(data: Data) -> float:
        design = np.insert(step_columns(layout(len(data.x) // 6)), 0, 1, axis=1)
        return r_seconds("library(limma)", job, y=data.x.T, design=design)

    return {"limma": seconds}


def count_course(n: int, p: int) -> Data:
    return data_of(counts(depth=np.linspace(0.5, 2, n), genes=p), sheet=layout(n // 6))


def edger(data: Data) -> float:
    design = np.insert(step_columns(layout(len(data.x) // 6)), 0, 1, axis=1)
    job = """d <- DGEList(y); d <- calcNormFactors(d[filterByExpr(d, design), , keep.lib.sizes = FALSE])
        topTags(glmQLFTest(glmQLFit(estimateDisp(d, design), design), coef = 2:6), n = Inf)"""
    return r_seconds("library(edgeR)", job, y=data.x.T, design=design)


def scipy_anova(data: Data) -> float:
    return best_seconds(lambda: false_discovery_control(f_oneway(*np.split(data.x, 6)).pvalue))


def scipy_permutations(data: Data) -> float:
    """Along the mean difference, the gap between the classes is the distance between their means."""

    def gap(one: np.ndarray, other: np.ndarray) -> float:
        return np.linalg.norm(data.x[one].mean(axis=0) - data.x[other].mean(axis=0))

    classes = [np.flatnonzero(data.y == code) for code in (0, 1)]
    return best_seconds(
        lambda: permutation_test(classes, gap, n_resamples=PERMUTATIONS, alternative="greater")
    )


def per_feature(step: dict, peers: dict, label: str = "") -> Case:
    return Case(TEXTBOOK | step, course, SHAPES, lambda test, data: test.test(data), peers, label)


def whole_matrix(direction: str, peers: dict) -> Case:
    return Case(
        step={"use": "test.diproperm", "direction": direction, "permutations": PERMUTATIONS},
        study=lambda n, p: data_of(*correlated(n, p)),
        shapes=[(40, 2_000), (100, 20_000)],
        ours=lambda test, data: test.test(data),
        peers=peers,
        label=f"({direction})",
    )


PLAIN_LIMMA = limma("eBayes(lmFit(y, design))")
CASES = [
    per_feature({"use": "test.f"}, {"SciPy": scipy_anova}),
    per_feature({"use": "test.moderated"}, PLAIN_LIMMA),
    per_feature(
        {"use": "test.moderated", "trend": True}, limma("eBayes(lmFit(y, design), trend = TRUE)"), "(trend)"
    ),
    Case(
        {"use": "test.moderated"} | NESTED,
        course,
        [(36, 20_000)],
        lambda test, data: test.test(data),
        {},
        "(calibrated)",
    ),
    Case(
        {"use": "test.counts"} | TEXTBOOK,
        count_course,
        [(18, 20_000), (120, 20_000)],
        lambda test, data: test.test(data),
        {"edgeR": edger},
    ),
    per_feature({"use": "test.rate_distortion"}, PLAIN_LIMMA),
    per_feature({"use": "test.stepwise"}, {}),
    whole_matrix("mean_difference", {"SciPy": scipy_permutations}),
    whole_matrix("dwd", {}),
]
