"""Small studies for tests, in memory and on disk."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from widefold import Classes, Data, Factor, Labels, Numeric, Survival, Units

ROOT = Path(__file__).parents[1]


def names(prefix, count):
    return np.array([f"{prefix}{number}" for number in range(count)], dtype=object)


def data_of(x, y=None, batch=None, group=None, sheet=None, seed=0):
    """What a method receives. `y` is classes if whole, else numbers; two columns are survival."""
    x = np.asarray(x, float)
    batch, group = (None if codes is None else Factor.of(map(str, codes)) for codes in (batch, group))
    sheet = {name: np.array([str(v) for v in values], dtype=object) for name, values in (sheet or {}).items()}
    data = Data(x, names("s", len(x)), names("f", x.shape[1]), None, batch, group, sheet, seed)
    if y is None:
        return data
    y = np.asarray(y)
    outcome = (
        Survival()
        if y.ndim == 2
        else Numeric()
        if y.dtype.kind == "f"
        else Classes(names=tuple(names("c", y.max() + 1)))
    )
    return data.with_labels(Labels(y[None], outcome, Units.of(len(x), batch, group, seed)))


def shifted(n=40, p=200, class_count=2, shift=2.0, marked=5, seed=0):
    """Noise in which each class but the first raises `marked` features of its own."""
    x, y = np.random.default_rng(seed).normal(size=(n, p)), np.arange(n) % class_count
    for k in range(1, class_count):
        x[y == k, (k - 1) * marked : k * marked] += shift
    return x, y


def write_matrix(path, x, samples=None, features=None):
    samples = names("s", len(x)) if samples is None else samples
    features = names("f", x.shape[1]) if features is None else features
    with Path(path).open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerow(["feature", *samples])
        writer.writerows([name, *row] for name, row in zip(features, x.T.tolist(), strict=True))
    return path


def write_sheet(path, samples=None, **columns):
    samples = names("s", len(next(iter(columns.values())))) if samples is None else samples
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([["sample", *columns], *zip(samples, *columns.values(), strict=True)])
    return path


def write_study(folder, x, **columns):
    """The [data] section for a study on disk. The columns `y`, `batch` and `group` get those roles."""
    roles = {"response": "y", "batch": "batch", "group": "group"}
    return {
        "matrix": str(write_matrix(folder / "matrix.tsv", x)),
        "samples": str(write_sheet(folder / "samples.csv", **columns)),
        **{role: column for role, column in roles.items() if column in columns},
    }


def workflow_of(data, *steps, seed=0, **validate):
    """A workflow with one repeat and no permutations unless told otherwise."""
    steps = [{"use": step} if isinstance(step, str) else step for step in steps]
    return {
        "seed": seed,
        "data": data,
        "step": steps,
        "validate": {"repeats": 1, "permutations": 0, **validate},
    }


def read_csv(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def command(*arguments, cwd, **environment):
    """The finished `widefold` process."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    line = [sys.executable, "-m", "widefold", *map(str, arguments)]
    return subprocess.run(
        line, cwd=cwd, env=inherited | environment, capture_output=True, text=True, check=False
    )
