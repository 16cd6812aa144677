"""What each PCA makes of the populations, relatives and repeats in HapMap genotypes.

    python benchmarks/population_structure.py FOLDER

FOLDER has matrix.tsv.gz, and samples.csv with the columns population and family. The id of a
repeat genotyping ends in .dup.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import widefold

COMPONENTS = 6
METHODS = ("classical", "spherical", "vl1")


def explained(scores, groups):
    """The share of each component's variance that lies between the groups."""
    means = {group: scores[groups == group].mean(axis=0) for group in set(groups)}
    return np.array([means[group] for group in groups]).var(axis=0) / scores.var(axis=0)


def describe(results):
    table, sheet = results.tables["pca"], results.data.sheet
    scores = np.column_stack([table[f"PC{number + 1}"] for number in range(COMPONENTS)])
    scores -= scores.mean(axis=0)
    ids = np.array([sample.removesuffix(".dup") for sample in table["sample"]])
    repeated = (ids == ids[:, None]).sum(axis=1) > 1
    population, squares = sheet["population"], scores**2 / (scores**2).sum(axis=0)
    distances = cdist(scores, scores) + np.diag(np.full(len(ids), np.inf))
    asian = np.isin(population, ["HCB", "JPT"])
    family = population + sheet["family"]
    related = (family == family[:, None]).sum(axis=1) > 1
    rows = {
        "due to population": explained(scores, population),
        "HCB against JPT": explained(scores[asian], population[asian]),
        "held by the repeated samples": squares[repeated].sum(axis=0),
        "held by one family, at most": np.max([squares[family == name].sum(axis=0) for name in family], 0),
    }
    flagged = table["outlier"]
    return rows, (
        f"flags {flagged.sum()}, of which {(flagged & repeated).sum()} of the {repeated.sum()} repeated and "
        f"{(flagged & related & ~repeated).sum()} other relatives; the nearest neighbour is of the same "
        f"population for {np.sum(population[distances.argmin(axis=1)] == population)} of {len(ids)}"
    )


def main(folder):
    data = {"matrix": folder / "matrix.tsv.gz", "samples": folder / "samples.csv"}
    print("| method | share of the component |", " | ".join(f"PC{k + 1}" for k in range(COMPONENTS)), "|")
    print("|---" * (COMPONENTS + 2) + "|")
    remarks = []
    for name in METHODS:
        steps = [{"use": "normalize.impute"}, {"use": f"pca.{name}", "components": COMPONENTS}]
        rows, remark = describe(widefold.run({"data": data, "step": steps}, jobs=1))
        remarks.append(f"{name} {remark}")
        for title, shares in rows.items():
            print(f"| {name} | {title} |", " | ".join(f"{share:.2f}" for share in shares), "|")
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
