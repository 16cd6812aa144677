"""Measures test.gene_sets and test.cox on real studies: python benchmarks/gene_sets.py DATA_FOLDER"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import widefold
from widefold_plugins.test.cox import CoxTest
from widefold_plugins.test.gene_sets import GeneSets

STUDIES = 400


def load(folder: Path, **roles: object) -> widefold.Data:
    files = {"matrix": folder / "matrix.tsv.gz", "samples": folder / "samples.csv"}
    return widefold.run({"data": files | roles, "step": [{"use": "test.f"}]}).data


def timed(test: widefold.SignificanceTest, data: widefold.Data) -> tuple[widefold.Findings, float]:
    test.test(data)
    started = time.process_time()
    return test.test(data), time.process_time() - started


def shuffled(data: widefold.Data) -> list[widefold.Data]:
    return [replace(data, labels=one, seed=seed) for seed, one in enumerate(data.response.permuted(STUDIES))]


def gene_sets(folder: Path) -> None:
    data = load(folder / "p53-cell-lines", response="class")
    for gmt in sorted((folder / "gene-sets").glob("*.gmt")):
        found, seconds = timed(test := GeneSets(gmt=gmt), data)
        plain = timed(GeneSets(gmt=gmt, calibrate=False, top=0), data)[1]
        print(f"{gmt.name}: {seconds:.3f} s, or {plain:.3f} s without shuffles. {found.headline}")
        print("  first:", found.other_tables["gene_sets"]["set"][0])
        tables = [test.test(study).other_tables["gene_sets"] for study in shuffled(data)]
        for column in ("q", "mixed_q", "top_adjusted_p"):
            print(f"  any call by {column}: {np.mean([table[column].min() <= 0.05 for table in tables]):.1%}")


def cox(folder: Path) -> None:
    for name in ("lung-michigan", "lenz-chop", "veer-breast"):
        data = load(folder / name, response="time", event="event", response_type="survival")
        for test in (CoxTest(calibrate=False), CoxTest()):
            found, seconds = timed(test, data)
            share = np.mean([test.test(study).summary["called"] > 0 for study in shuffled(data)])
            print(f"{name}, {test}: {seconds:.3f} s, {found.summary['called']} calls; shuffled {share:.1%}")


if __name__ == "__main__":
    with threadpool_limits(1):
        for measure in (gene_sets, cox):
            measure(Path(sys.argv[1]))
