"""How often a sample's nearest neighbour is the same cell line on the other platform.

    python benchmarks/two_platforms.py FOLDER

FOLDER has matrix.tsv.gz, and samples.csv with the columns platform, cell_line and tissue.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import widefold

STEPS = {
    "batch.mean": {"use": "batch.mean"},
    "batch.dwd": {"use": "batch.dwd"},
    "batch.combat": {"use": "batch.combat"},
    "batch.combat, mean_only": {"use": "batch.combat", "mean_only": True},
}


def row(name, data, shares):
    distances = cdist(data.x, data.x) + np.diag(np.full(len(data.x), np.inf))
    across = np.where(data.batch.codes == data.batch.codes[:, None], np.inf, distances)
    line = data.sheet["cell_line"]
    found = [np.sum(line[among.argmin(axis=1)] == line) for among in (distances, across)]
    print(f"| {name} | {found[0]} | {found[1]} | {shares['batch']:.1%} | {shares['class']:.1%} |")


def main(folder):
    files = {"matrix": folder / "matrix.tsv.gz", "samples": folder / "samples.csv"}
    data = {**files, "batch": "platform", "response": "tissue"}
    print("| adjustment | among all samples | among the other platform's | variance: platform | tissue |")
    print("|---" * 5 + "|")
    for number, (name, step) in enumerate(STEPS.items()):
        results = widefold.run({"data": data, "step": [{**step, "save": True}]}, jobs=1)
        variance = results.summary["batch"]["variance"]
        if number == 0:
            row("none", results.data, variance["before"])
        row(name, results.adjusted, variance["after"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
