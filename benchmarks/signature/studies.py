"""The labelled studies of the comparison, each after the same label-free preparation for every recipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

SIMULATED_FEATURES = 3_000


@dataclass(frozen=True)
class Study:
    name: str
    x: np.ndarray
    y: np.ndarray
    group: np.ndarray | None = None
    repeats: int = 1


# Folder, response, group, scale, and classes that are left out.
REAL = [
    ("alon-colon", "tissue", "patient", "raw", []),
    ("west-breast", "ln", None, "ready", []),
    ("west-breast", "er", None, "ready", []),
    ("bladder", "cancer", None, "ready", []),
    ("bladder", "outcome", None, "ready", []),
    ("stahl-breast-st", "spacex_region", None, "counts", []),
    ("nci60-two-platform", "tissue", "cell_line", "ready", ["PROSTATE"]),
    ("stemcells-four-studies", "celltype", None, "ready", []),
    ("fission-timecourse", "strain", None, "counts", []),
    ("fission-timecourse", "minute", None, "counts", []),
    ("bottomly-rnaseq", "strain", None, "counts", []),
    ("hapmap-snps", "population", "family", "ready", []),
    ("gastric-nmr", "class", None, "raw", ["QC"]),
]


def real(folder: Path) -> Iterator[Study]:
    for name, response, group, scale, left_out in REAL:
        sheet = pd.read_csv(folder / name / "samples.csv", dtype=str)
        sheet = sheet[sheet[response].notna() & ~sheet[response].isin(left_out)]
        x = pd.read_csv(folder / name / "matrix.tsv.gz", sep="\t", index_col=0)[sheet["sample"]].T
        x = x.fillna(x.median()).dropna(axis=1).to_numpy(float)
        if scale == "counts":
            x = x[:, (x > 0).mean(axis=0) >= 0.1]
            depth = x.sum(axis=1, keepdims=True)
            x = x / depth * np.median(depth)
        x = x if scale == "ready" else np.log2(x + 1)
        groups = group and pd.factorize(sheet[group].fillna(sheet["sample"]))[0]
        y = np.unique(sheet[response], return_inverse=True)[1]
        yield Study(f"{name} {response}", x[:, np.ptp(x, axis=0) > 0], y, groups, 1 if x.size > 10**6 else 3)


# Class sizes, marked features for each class, their shift, the factors' loading, and heavy tails.
SIMULATED = {
    "sparse": ([50, 50], 4, 0.9, 0.0, False),
    "sparse, shared factors": ([50, 50], 10, 0.8, 0.5, False),
    "dense": ([50, 50], 500, 0.2, 0.0, False),
    "dense, shared factors": ([50, 50], 300, 0.27, 0.3, False),
    "heavy tails": ([50, 50], 10, 1.1, 0.2, True),
    "many small classes": ([8] * 10, 10, 1.8, 0.2, False),
    "unequal classes": ([85, 15], 15, 0.95, 0.2, False),
}


def simulated(seeds: range) -> Iterator[Study]:
    for number, (name, (sizes, marked, shift, loading, heavy)) in enumerate(SIMULATED.items()):
        for seed in seeds:
            rng = np.random.default_rng([number, seed])
            y = np.arange(len(sizes)).repeat(sizes)
            shape = (len(y), SIMULATED_FEATURES)
            x = rng.standard_t(2.5, shape) if heavy else rng.normal(size=shape)
            x += rng.normal(size=(len(y), 5)) @ rng.normal(scale=loading, size=(5, shape[1]))
            for k in range(len(sizes)):
                x[y == k, k * marked : (k + 1) * marked] += shift * rng.choice([-1, 1], marked)
            yield Study(name, x, y)
