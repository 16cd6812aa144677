import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import f_oneway, false_discovery_control, permutation_test

from harness import Case, best_seconds, correlated, data_of, r_seconds  # isort: skip
from designed import NESTED, counts, layout, step_columns, time_course
from widefold import Data

SHAPES = [(18, 20_000), (18, 200_000)]
PERMUTATIONS = 999
SCRATCH = tempfile.TemporaryDirectory()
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


def cohort(n: int, p: int) -> Data:
    random = np.random.default_rng(0)
    return data_of(correlated(n, p)[0], np.column_stack([random.exponential(size=n), random.random(n) < 0.6]))


def coxph(data: Data) -> float:
    job = "s <- Surv(y[, 1], y[, 2]); apply(x, 2, function(feature) coxph(s ~ feature)$score)"
    return r_seconds("library(survival)", job, x=data.x, y=data.y)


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


def gene_sets() -> Case:
    """1,200 sets of 10 to 200 features."""
    random, gmt = np.random.default_rng(0), Path(SCRATCH.name, "sets.gmt")
    sets = [random.choice(10_000, size, replace=False) for size in np.geomspace(10, 200, 1200).astype(int)]
    gmt.write_text(
        "".join("\t".join([f"set{at}", "", *map("f{}".format, one)]) + "\n" for at, one in enumerate(sets))
    )

    def fry(data: Data) -> float:
        setup = f"library(limma); sets <- strsplit(readLines('{gmt}'), '\\t')"
        setup += "; sets <- lapply(sets, function(line) as.integer(sub('f', '', line[-(1:2)])) + 1)"
        return r_seconds(
            setup, "fry(y, sets, design)", y=data.x.T, design=np.column_stack([np.ones(50), data.y])
        )

    step = {"use": "test.gene_sets", "gmt": str(gmt), "calibrate": False, "top": 0}
    return Case(
        step,
        lambda n, p: data_of(*correlated(n, p)),
        [(50, 10_000)],
        lambda test, data: test.test(data),
        {"limma": fry},
    )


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
    Case(
        {"use": "test.cox", "calibrate": False},
        cohort,
        [(240, 2_000)],
        lambda test, data: test.test(data),
        {"survival": coxph},
    ),
    per_feature({"use": "test.rate_distortion"}, PLAIN_LIMMA),
    per_feature({"use": "test.stepwise"}, {}),
    gene_sets(),
    whole_matrix("mean_difference", {"SciPy": scipy_permutations}),
    whole_matrix("dwd", {}),
]
