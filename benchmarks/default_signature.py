"""Compares candidate default workflows with scikit-learn's usual recipes, on the same folds.

    python benchmarks/default_signature.py DATA_FOLDER [CACHE.json]

DATA_FOLDER has a folder for each study in signature/studies.py, with matrix.tsv.gz and samples.csv.
The recipes take several minutes, so their scores can be kept in a cache file.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

import widefold
from signature.recipes import predicted, recipes
from signature.studies import Study, real, simulated

# The default was chosen on the real studies and on other seeds than these.
SEEDS = range(100, 103)
SHORT, REACHING_ALL = [10, 20, 50, 100, 200], [2, 5, 10, 20, 50, 100, 200, "all"]


def steps(screen: str, sizes: list[Any], classifier: str, winsorize: bool = False) -> list[dict[str, Any]]:
    names = ["normalize.winsorize"] * winsorize + ["normalize.standardize", f"screen.{screen}"]
    return [
        *({"use": name} for name in names),
        {"use": "size.top", "tune": {"k": sizes}},
        {"use": f"classify.{classifier}"},
    ]


CANDIDATES = {
    "default": steps("whitened", REACHING_ALL, "lda", winsorize=True),
    "no winsorizing": steps("whitened", REACHING_ALL, "lda"),
    "10 to 200": steps("whitened", SHORT, "lda", winsorize=True),
    "no shrinkage": [
        *steps("whitened", REACHING_ALL, "lda", True)[:-1],
        {"use": "classify.lda", "shrinkage": 0},
    ],
    "screen.f": steps("f", REACHING_ALL, "lda", winsorize=True),
    "screen.mv": steps("mv", REACHING_ALL, "lda", winsorize=True),
    "screen.wls": steps("wls", REACHING_ALL, "lda", winsorize=True),
    "classify.dwd": steps("whitened", REACHING_ALL, "dwd", winsorize=True),
}


def run(study: Study, chosen: list[dict[str, Any]]) -> widefold.Results:
    columns = {"y": study.y} | ({} if study.group is None else {"group": study.group})
    data = {"response": "y"} | ({} if study.group is None else {"group": "group"})
    workflow = {"data": data, "step": chosen, "validate": {"repeats": study.repeats, "permutations": 0}}
    return widefold.run(workflow, matrix=study.x, samples=columns)


def recipe_scores(study: Study, folds: np.ndarray) -> dict[str, float]:
    return {
        name: np.mean(
            [balanced_accuracy_score(study.y, predicted(*recipe, study.x, study.y, f)) for f in folds]
        )
        for name, recipe in recipes(study.x.shape[1]).items()
    }


def main(folder: str, cache: str | None = None) -> None:
    warnings.simplefilter("ignore")
    known = json.loads(Path(cache).read_text()) if cache and Path(cache).exists() else {}
    rows = []
    for number, study in enumerate([*real(Path(folder)), *simulated(SEEDS)]):
        runs = {name: run(study, chosen) for name, chosen in CANDIDATES.items()}
        if (key := f"{number} {study.name}") not in known:
            known[key] = recipe_scores(
                study, runs["default"].tables["predictions"]["fold"].reshape(study.repeats, -1)
            )
            if cache:
                Path(cache).write_text(json.dumps(known))
        scores = known[key] | {name: r.summary["metrics"]["balanced_accuracy"] for name, r in runs.items()}
        size = runs["default"].summary["signature_size"]
        rows.append(
            {"study": study.name, "size": size, **{name: 100 * score for name, score in scores.items()}}
        )
    by_study = pd.DataFrame(rows).groupby("study", sort=False)
    table = by_study.mean().drop(columns="size")
    is_real = by_study.size() == 1
    means = {"real": table[is_real].mean(), "simulated": table[~is_real].mean(), "all": table.mean()}
    print(table.assign(size=by_study["size"].median()).round(1).to_csv(sep="|"))
    print(pd.DataFrame(means).round(1).to_csv(sep="|"))


if __name__ == "__main__":
    main(*sys.argv[1:])
