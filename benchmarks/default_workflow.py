"""Times the workflow that `init` writes beside its nearest equivalent. Prints a Markdown table.

    python benchmarks/default_workflow.py [classes] [survival] [lasso] [numeric-lasso]

widefold's time is the whole process, from the text file to the report. The peer gets the array in memory.
One of its outer folds is timed on one core, multiplied up, and divided by the cores.
"""

import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from harness import best_seconds, correlated, process, r_seconds, write_study
from widefold.engine.threads import one_blas_thread, usable_cores
from widefold.scaffold.workflow import write_workflow

FOLDS = 5


def scikit_learn(x: np.ndarray, sheet: dict[str, Any]) -> float:
    """A linear SVC, since scikit-learn's LDA is far slower on all the features."""
    pipeline = make_pipeline(StandardScaler(), SelectKBest(), SVC(kernel="linear"))
    search = GridSearchCV(pipeline, {"selectkbest__k": [2, 5, 10, 20, 50, 100, 200, "all"]}, cv=FOLDS - 1)
    held_out = len(x) // FOLDS
    with one_blas_thread():
        return best_seconds(
            lambda: search.fit(x[held_out:], sheet["y"][held_out:]).predict(x[:held_out]), enough=3
        )


def glmnet(family: str, least: float):
    def seconds(x: np.ndarray, sheet: dict[str, Any]) -> float:
        train = {name: np.asarray(values)[len(x) // FOLDS :] for name, values in (sheet | {"x": x}).items()}
        response = "survival::Surv(y, event)" if "event" in sheet else "y"
        path = f"nfolds = {FOLDS - 1}, nlambda = 20, lambda.min.ratio = {least}"
        return r_seconds("library(glmnet)", f"cv.glmnet(x, {response}, family = '{family}', {path})", **train)

    return seconds


def study(name: str) -> tuple[np.ndarray, dict[str, Any]]:
    x, y = correlated(*((240, 7_400) if name == "survival" else (100, 20_000)))
    random = np.random.default_rng(1)
    times, ends = random.exponential(np.exp(-1.0 * y)), random.exponential(1, len(y))
    if name == "survival":
        return x.round(4), {"y": np.minimum(times, ends), "event": 1 * (times <= ends)}
    return x.round(4), {"y": y + random.normal(0, 0.5, len(y)) if name == "numeric-lasso" else y}


# The peer, and the steps if they are not init's.
JOBS = {
    "classes": (scikit_learn, None),
    "survival": (glmnet("cox", 0.2), None),
    "lasso": (glmnet("binomial", 0.026), [{"use": "classify.lasso", "least_relative_penalty": 0.026}]),
    "numeric-lasso": (glmnet("gaussian", 0.026), [{"use": "regress.lasso", "least_relative_penalty": 0.026}]),
}


def row(name: str) -> str:
    (x, sheet), (peer, steps) = study(name), JOBS[name]
    with tempfile.TemporaryDirectory() as folder:
        data = write_study(Path(folder), x, **sheet) | ({"event": "event"} if "event" in sheet else {})
        write_workflow(file := Path(folder, "workflow.toml"), data)
        workflow = tomllib.loads(file.read_text())
        workflow |= {"step": steps, "validate": {"repeats": 1, "permutations": 199}} if steps else {}
        process(workflow | {"validate": workflow["validate"] | {"repeats": 1, "permutations": 2}})  # compiles
        seconds, megabytes = process(workflow)
    validations = workflow["validate"]["repeats"] * (1 + workflow["validate"]["permutations"])
    theirs = peer(x, sheet) * FOLDS * validations / usable_cores()
    cells = [
        name,
        f"{len(x)} x {x.shape[1]:,}",
        f"{validations:,}",
        f"{seconds:.1f}",
        f"{megabytes:,.0f}",
        f"{theirs:,.0f}",
    ]
    return f"| {' | '.join(cells)} | {theirs / seconds:,.0f}x |"


if __name__ == "__main__":
    print(
        "| job | size | nested validations | widefold, s | peak MB | peer, s | ratio |\n" + "|---" * 7 + "|"
    )
    for chosen in sys.argv[1:] or JOBS:
        print(row(chosen), flush=True)
