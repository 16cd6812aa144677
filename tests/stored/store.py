"""Stores what users keep from a release, for test_stored.py. Run it once, with that release installed.

python tests/stored/store.py tests/stored/format-1
"""

import csv
import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import widefold

SIGNATURE = ["screen.f", {"use": "size.top", "k": 4}]
SIGNATURE_OF_NONE = ["screen.f", {"use": "size.permutation", "permutations": 19}]
BATCH, NOISE = {"batch": "site"}, {"response": "coin"}
GAPS, NUMERIC = {"matrix": "gaps.tsv"}, {"response": "dose", "response_type": "numeric"}
SPECIAL = {
    "empty-signature": (NOISE, [*SIGNATURE_OF_NONE, "classify.lda"]),
    "empty-lasso": (NOISE, [{"use": "classify.lasso", "penalty": 10, "balanced": False}]),
    "numeric": (NUMERIC, ["screen.sirs", "size.hard"]),
    "neighbours": (GAPS, [{"use": "normalize.impute", "method": "neighbours"}, "classify.lda"]),
    "pca-scores": ({}, [{"use": "pca.robpca", "output": "scores", "drop_outliers": True}, "classify.dwd"]),
    "signature-lasso": ({}, [*SIGNATURE, {"use": "classify.lasso", "l1_ratio": 0.5, "folds": 3}]),
    "dwd-gaussian": ({}, [{"use": "classify.dwd", "kernel": "gaussian"}]),
    "svm-gaussian": ({}, [{"use": "classify.svm", "kernel": "gaussian"}]),
    "fivm-objective": ({}, [{"use": "classify.fivm", "stop": "objective", "reduce_samples": True}]),
    "fivm-size": ({}, [{"use": "classify.fivm", "size": 3}]),
}
WORKFLOW = """format = 1
seed = 3

[data]
matrix = "matrix.tsv"
samples = "samples.csv"
response = "tissue"
one_vs_rest = "tumor"
batch = "site"
group = "patient"

[[step]]
use = "normalize.log"

[[step]]
use = "batch.mean"

[[step]]
use = "pca.spherical"

[[step]]
either = [{ use = "screen.f" }, { use = "screen.mv" }]

[[step]]
use = "size.top"
tune.k = [2, 5, "all"]

[[step]]
use = "classify.lda"

[[step]]
use = "test.moderated"

[[step]]
use = "test.diproperm"
permutations = 99

[validate]
repeats = 2
permutations = 19
"""


def write_csv(path, rows, delimiter=","):
    with Path(path).open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def write_study(count, seed, matrix, gaps, samples):
    """Simulated counts of 12 features, the last one constant, in three classes and two batches."""
    random, row = np.random.default_rng(seed), np.arange(count)
    tissue, site, ids = row % 3, row // 3 % 2, [f"s{number}" for number in row]
    raised = np.equal.outer(tissue, np.arange(12) // 2)
    x = random.poisson(40 * np.exp(random.normal(0, 0.3, (count, 12)) + 0.6 * raised + 0.2 * site[:, None]))
    x[:, -1] = 7
    for path, cells in {matrix: x, gaps: np.where(random.random(x.shape) < 0.05, "NA", x)}.items():
        write_csv(path, [["feature", *ids], *([f"g{j}", *values] for j, values in enumerate(cells.T))], "\t")
    columns = {
        "sample": ids,
        "tissue": np.array(["normal", "polyp", "tumor"])[tissue],
        "site": np.array(["east", "west"])[site],
        "patient": row // 3,
        "coin": np.where(row // 6 == 1, "heads", "tails"),
        "dose": (tissue + random.normal(0, 0.3, count)).round(2),
    }
    write_csv(samples, [list(columns), *zip(*columns.values(), strict=True)])


def holding(name):
    """The settings under [data] and the steps of a short workflow that uses this method."""
    match name.partition(".")[0]:
        case "normalize":
            return GAPS if name == "normalize.impute" else {}, [name, "classify.mean_difference"]
        case "batch":
            return BATCH, [name]
        case "screen":
            return NUMERIC if name == "screen.sirs" else {}, [name]
        case "size":
            return {}, ["screen.f", name, "classify.lda"]
    return {}, [name]


def store_models():
    names = [name for name in widefold.Plugins().method_names() if not name.startswith(("test", "cluster"))]
    predictions = {}
    for name, (data, steps) in ({name: holding(name) for name in names} | SPECIAL).items():
        workflow = {
            "data": {"matrix": "matrix.tsv", "samples": "samples.csv", "response": "tissue"} | data,
            "step": [{"use": step} if isinstance(step, str) else step for step in steps],
            "validate": {"repeats": 1, "permutations": 0},
        }
        with tempfile.TemporaryDirectory() as folder:
            widefold.run(workflow, out=folder)
            Path("models", f"{name}.widefold").write_bytes(Path(folder, "model.widefold").read_bytes())
        predictions[name] = predicted(f"models/{name}.widefold", "new-" + workflow["data"]["matrix"])
    return predictions


def predicted(model, matrix):
    table = widefold.load_model(model).predict(matrix, "new-samples.csv")
    return {"matrix": matrix, "table": {name: column.tolist() for name, column in table.items()}}


def store():
    Path("models").mkdir()
    write_study(30, 0, "matrix.tsv", "gaps.tsv", "samples.csv")
    write_study(4, 1, "new-matrix.tsv", "new-gaps.tsv", "new-samples.csv")
    Path("workflow.toml").write_text(WORKFLOW)
    widefold.run("workflow.toml", out="run")
    # The report is 5 MB that no program reads, and the summary names the folder that it was made in.
    Path("run/report.html").unlink()
    summary = Path("run/summary.json")
    summary.write_text(summary.read_text().replace(str(Path.cwd()), "/study"))
    predictions = store_models() | {"run": predicted("run", "new-matrix.tsv")}
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in predictions.items())
    Path("predictions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with chdir(sys.argv[1]):
        store()
