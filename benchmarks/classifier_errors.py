"""Each classifier's test error and signature size on two public studies, as a Markdown table.

    python benchmarks/classifier_errors.py DATA [--splits 50]

DATA holds the folders alon-colon and west-breast, each with matrix.tsv.gz (features in rows) and
samples.csv. Every method gets the same stratified splits, and is tuned within the training part.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from widefold import Plugins, estimator
from widefold_plugins.classify.tuned import Selecting

STEPS = [
    ("fivm", {}),
    ("fivm", {"gamma": 0.03, "ridge": 0.3}),
    ("fivm", {"reduce_samples": True}),
    ("fivm", {"stop": "accuracy", "least_change": 0.001, "gamma": 0.03}),
    ("fivm", {"stop": "accuracy", "least_change": 0.001}),
    ("lasso", {}),
    ("lasso", {"l1_ratio": 0.5}),
    ("sda", {}),
    ("shrunken", {}),
    ("svm", {}),
    ("svm", {"kernel": "gaussian"}),
    ("dwd", {}),
    ("dwd", {"kernel": "gaussian"}),
    ("klr", {}),
    ("ivm", {}),
]


def study(folder: Path, response: str) -> tuple[np.ndarray, np.ndarray]:
    labels = pd.read_csv(folder / "samples.csv", index_col="sample")[response].dropna()
    matrix = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0)
    return matrix[labels.index].to_numpy().T, np.unique(labels, return_inverse=True)[1]


def cell(method, x: np.ndarray, y: np.ndarray, training: int, splits: int) -> str:
    """The mean error in percent and, if the method selects, the median number of features."""
    errors, sizes = [], []
    splitter = StratifiedShuffleSplit(
        splits, train_size=training, test_size=len(y) - training, random_state=0
    )
    for train, test in splitter.split(x, y):
        errors.append(1 - method.fit(x[train], y[train]).score(x[test], y[test]))
        if isinstance(method.model_.steps[-1].method, Selecting):
            sizes.append(len(method.signature_))
    return f"{100 * np.mean(errors):.1f}" + (f" ({np.median(sizes):g})" if sizes else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=50)
    arguments = parser.parse_args()
    raw, tissue = study(arguments.data / "alon-colon", "tissue")
    logs = np.log(raw)
    colon = (logs - logs.mean(axis=1, keepdims=True)) / logs.std(axis=1, keepdims=True), tissue, 40
    nodes, receptor = ((*study(arguments.data / "west-breast", name), 35) for name in ("ln", "er"))
    print("| method | colon | colon, `balanced = false` | breast, nodes | breast, ER |\n" + "|---" * 5 + "|")
    for name, settings in STEPS:
        kind = Plugins().method(f"classify.{name}")
        columns = [(True, colon), (False, colon), (True, nodes), (True, receptor)]
        cells = [
            cell(estimator(kind.name, **settings, balanced=flag), *data, arguments.splits)
            for flag, data in columns
        ]
        print(f"| `{str(kind(**settings)).removeprefix('classify.')}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
