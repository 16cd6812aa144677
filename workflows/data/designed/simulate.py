"""Writes two small SIMULATED sets of RNA-seq counts beside this file. No value is a measurement.

A gene's name tells what was planted in it.
"""

import csv
import gzip
import io
from itertools import product
from pathlib import Path

import numpy as np

GENES = 1500
MINUTES = (0, 15, 30, 60, 120, 180)
# Log2 changes over the minutes, in the wild type and in the mutant.
COURSES = {
    "pulse": ([0, 2, 2, 0, 0, 0], [0, 2, 2, 0, 0, 0]),
    "dip": ([0, -2, 0, 0, 0, 0], [0, -2, 0, 0, 0, 0]),
    "late": ([0, 0, 0, 0, 2, 2], [0, 0, 0, 0, 2, 2]),
    "lost": ([0, 0, 2, 2, 2, 2], [0, 0, 0, 0, 0, 0]),
}


def write(name: str, sheet: dict[str, list], kinds: list[str], changes: np.ndarray, seed: int) -> None:
    """`changes` is genes by samples, on the log2 scale."""
    rng = np.random.default_rng(seed)
    means = 2 ** (rng.normal(6, 2, (GENES, 1)) + changes) * rng.uniform(0.7, 1.3, changes.shape[1])
    shapes = rng.uniform(20, 80, (GENES, 1))
    counts = rng.poisson(rng.gamma(shapes, means / shapes))
    samples = [f"simulated{number:02}" for number in range(1, changes.shape[1] + 1)]
    matrix = io.StringIO()
    rows = (
        [f"{kind}{number}", *row] for number, (kind, row) in enumerate(zip(kinds, counts, strict=True), 1)
    )
    csv.writer(matrix, delimiter="\t", lineterminator="\n").writerows([["feature", *samples], *rows])
    Path(__file__).with_name(f"{name}.tsv.gz").write_bytes(gzip.compress(matrix.getvalue().encode(), mtime=0))
    with Path(__file__).with_name(f"{name}.csv").open("w", newline="") as file:
        rows = zip(samples, *sheet.values(), strict=True)
        csv.writer(file, lineterminator="\n").writerows([["sample", *sheet], *rows])


def two_strains() -> None:
    strain, batch = np.array([0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1]), np.repeat([0, 1, 2], 4)
    rng = np.random.default_rng(0)
    signs = np.repeat([1, -1, 0], [75, 75, GENES - 150])
    changes = np.outer(signs * rng.uniform(0.5, 2, GENES), strain) + rng.normal(0, 0.4, (GENES, 3))[:, batch]
    sheet = {"strain": ["AB"[code] for code in strain], "batch": list(batch + 1)}
    write("two-strains", sheet, [("flat", "up", "down")[sign] for sign in signs], changes, seed=1)


def time_course() -> None:
    columns = zip(*product(("wt", "mut"), MINUTES, ("r1", "r2", "r3")), strict=True)
    sheet = dict(zip(("strain", "minute", "replicate"), map(list, columns), strict=True))
    kinds = [kind for kind in COURSES for _ in range(90)]
    changes = np.zeros((GENES, 36))
    changes[: len(kinds)] = [np.repeat(COURSES[kind], 3) for kind in kinds]
    changes *= np.random.default_rng(2).uniform(0.6, 1.2, (GENES, 1))
    write("time-course", sheet, kinds + ["flat"] * (GENES - len(kinds)), changes, seed=3)


if __name__ == "__main__":
    two_strains()
    time_course()
