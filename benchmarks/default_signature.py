"""Compares the signature that `init` writes with the usual tools, on the same folds. Prints Markdown tables.

    python benchmarks/default_signature.py DATA_FOLDER [classes] [survival] [numeric] [genes]

DATA_FOLDER has a folder for each study in signature/studies.py, with matrix.tsv.gz and samples.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import widefold
from harness import data_of
from signature.peers import predictions
from signature.studies import Study, studies
from widefold_plugins.recipes.signature import signature

REPEATS, HEAVIEST = 2, 10
# The steps that widefold 0.1 wrote for classes.
ONE_SIZE = [
    *({"use": name} for name in ("normalize.winsorize", "normalize.standardize", "screen.whitened")),
    {"use": "size.top", "tune": {"k": [2, 5, 10, 20, 50, 100, 200, "all"]}},
    {"use": "classify.lda"},
]


def default(study: Study, seed: int, repeats: int) -> widefold.Results:
    y = (
        np.column_stack([study.sheet["y"], study.sheet["event"]])
        if "event" in study.sheet
        else study.sheet["y"]
    )
    recipe = signature(data_of(study.x, y), can_tune=True, most=None)
    steps = [entry.settings for entry in recipe if entry.section == "step"]
    return study.run(steps, seed, repeats=repeats, choose="average")


def row(study: Study) -> dict[str, float]:
    results = default(study, 0, REPEATS)
    labels, scores = results.data.response, []
    for fold in results.tables["predictions"]["fold"].reshape(REPEATS, -1) - 1:
        found = predictions(study, fold)
        as_scores = {
            name: np.eye(len(labels.classes))[values.astype(int)] if labels.classes else values[:, None]
            for name, values in found.items()
        }
        scores.append(
            {
                name: labels.outcome.lead.of_study(widefold.Predictions(labels.values, values[None], fold))
                for name, values in as_scores.items()
            }
        )
    cells = pd.DataFrame(scores).mean().to_dict()
    if labels.classes:
        cells["one size"] = study.run(ONE_SIZE, repeats=REPEATS).typed_summary.score.value
    cells["default"] = results.typed_summary.score.value
    ours, other = (
        set(one.tables["features"]["feature"][one.signature_rows[:HEAVIEST]])
        for one in (results, default(study, 1, REPEATS))
    )
    facts = {"features": results.typed_summary.signature_size, "same ten": len(ours & other)}
    return {name: 100 * score for name, score in cells.items()} | facts


def main(folder: str, *kinds: str) -> None:
    for kind in kinds or ("classes", "survival", "numeric", "genes"):
        found = list(studies(Path(folder), kind))
        table = pd.DataFrame({study.name + " *" * study.set_aside: row(study) for study in found}).T
        aside = np.array([study.set_aside for study in found])
        means = pd.DataFrame({"mean": table.mean(), "mean of those set aside": table[aside].mean()}).T
        print(f"\n| {kind} |", " | ".join(table), "|\n" + "|---" * (table.shape[1] + 1) + "|")
        for name, cells in table.iterrows():
            print(
                f"| {name} |",
                " | ".join(
                    [*(f"{cell:.1f}" for cell in cells[:-2]), *(f"{cell:,.0f}" for cell in cells[-2:])]
                ),
                "|",
            )
        for name, cells in means.iterrows():
            print(f"| {name} |", " | ".join(f"{cell:.1f}" for cell in cells[:-2]), "| | |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
