"""Times validated workflows against scikit-learn's fastest equivalents, and prints a Markdown table.

    python benchmarks/validated_workflow.py [SCENARIO ...]

widefold's time is the whole process, from the text file to the written folder and report.
scikit-learn gets the array in memory; its nested cross-validation is timed on one core, multiplied
by the number needed, and divided by the cores.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from harness import best_seconds, correlated, process, write_study
from widefold.engine.threads import one_blas_thread, usable_cores

SIZES, FOLDS = [10, 20, 50, 100, 200], 5


def cdf_gaps(x: np.ndarray, y: np.ndarray, power: int = 2) -> np.ndarray:
    """MV for two classes and no ties, in plain NumPy, which is faster than scipy's statistic."""
    in_second = y[np.ascontiguousarray(x.T).argsort(axis=1)].cumsum(axis=1)
    gaps = np.square(in_second - np.arange(1, len(y) + 1) * y.mean())
    return (gaps if power == 2 else np.square(gaps)).sum(axis=1)


def leverage(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    values, vectors = np.linalg.eigh(z @ z.T)
    return ((y - y.mean()) @ vectors[:, 1:] / np.sqrt(values[1:]) @ vectors[:, 1:].T @ z) ** 2


def distance_correlation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    import dcor

    return dcor.rowwise(
        dcor.distance_correlation_sqr, np.ascontiguousarray(x.T), np.tile(y.astype(float), (x.shape[1], 1))
    )


class BatchMeans(TransformerMixin, BaseEstimator):
    """The last column is the batch."""

    def fit(self, x: np.ndarray, y: object = None) -> "BatchMeans":
        self.means_ = np.array([x[x[:, -1] == batch, :-1].mean(axis=0) for batch in (0, 1)])
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        return x[:, :-1] - self.means_[x[:, -1].astype(int)]


@dataclass(frozen=True)
class Scenario:
    screen: str = "f"
    peer_score: Callable[..., Any] = f_classif
    shape: tuple[int, int] = (100, 20_000)
    classes: int = 2
    column: str = ""
    """Either "batch" or "group", if the study has them."""
    repeats: int = 1
    permutations: int = 999


SCENARIOS = {
    "headline": Scenario(),
    "screen.mv": Scenario("mv", cdf_gaps),
    "screen.emv": Scenario("emv", lambda x, y: cdf_gaps(x, y, power=4)),
    "screen.wls": Scenario("wls", leverage),
    "screen.dc": Scenario("dc", distance_correlation),
    "batch.mean": Scenario(column="batch"),
    "four-classes": Scenario(classes=4),
    "groups": Scenario(column="group"),
    "40x5000": Scenario(shape=(40, 5_000)),
    "400x50000": Scenario(shape=(400, 50_000)),
    "ten-repeats": Scenario(repeats=10, permutations=0),
}


def scikit_learn_seconds(scenario: Scenario, x: np.ndarray, y: np.ndarray, codes: np.ndarray) -> float:
    """One outer fold of the five is timed, on shuffled labels unless there are no permutations."""
    steps = [SelectKBest(scenario.peer_score), StandardScaler(), SVC(kernel="linear")]
    if scenario.column == "batch":
        steps, x = [BatchMeans(), *steps], np.column_stack([x, codes])
    groups = codes if scenario.column == "group" else np.arange(len(y))
    y = np.random.default_rng(0).permutation(y) if scenario.permutations else y
    train, test = next(StratifiedGroupKFold(FOLDS).split(x, y, groups))
    inner = list(StratifiedGroupKFold(FOLDS - 1).split(train, y[train], groups[train]))
    search = GridSearchCV(make_pipeline(*steps), {"selectkbest__k": SIZES}, cv=inner)
    with one_blas_thread():
        make_pipeline(*steps).fit(x[:, -1000:], y)
        fold = best_seconds(lambda: cross_val_score(search, x, y, cv=[(train, test)]), enough=3)
    return fold * FOLDS * scenario.repeats * (1 + scenario.permutations) / usable_cores()


def row(name: str, scenario: Scenario) -> str:
    x, y = correlated(*scenario.shape, scenario.classes)
    rows = np.arange(len(y))
    codes = rows // 2 % 2 if scenario.column == "batch" else rows // 4 * 2 + rows % 2
    names = ["batch.mean"] * (scenario.column == "batch") + [
        "normalize.standardize",
        f"screen.{scenario.screen}",
    ]
    steps = [
        *({"use": use} for use in names),
        {"use": "size.top", "tune": {"k": SIZES}},
        {"use": "classify.dwd"},
    ]
    with tempfile.TemporaryDirectory() as folder:
        data = write_study(
            Path(folder), x.round(4), y=y, **{scenario.column: codes} if scenario.column else {}
        )
        workflow = {"data": data, "step": steps, "validate": {"repeats": 1, "permutations": 1}}
        process(workflow)  # compiles the kernels
        workflow["validate"] = {"repeats": scenario.repeats, "permutations": scenario.permutations}
        seconds, megabytes = process(workflow)
    peer = scikit_learn_seconds(scenario, x, y, codes)
    return f"| {name} | {seconds:.1f} | {megabytes:,.0f} | {peer:,.0f} | {peer / seconds:,.1f}x |"


if __name__ == "__main__":
    print("| scenario | widefold, s | peak MB | scikit-learn, s | ratio |\n" + "|---" * 5 + "|")
    for chosen in sys.argv[1:] or SCENARIOS:
        print(row(chosen, SCENARIOS[chosen]), flush=True)
