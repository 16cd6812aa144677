"""How often the test that `init` writes makes a call on real data with shuffled labels, and what it keeps
of the calls with the real labels.

    python benchmarks/feature_test_validity.py DATA_FOLDER [STUDIES] [NAME ...]

The folder holds a folder for each data set, with matrix.tsv.gz and samples.csv. A shuffled study is 44
of the samples, or all if there are fewer, dealt at random into two classes.
"""

import sys
import tempfile
import tomllib
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import widefold
from widefold import Classes, Data, Labels, Units, Workflow
from widefold.engine.analyses import analysis_inputs
from widefold.scaffold.workflow import write_workflow
from widefold.stages.caller import Caller

SAMPLES, FEW = 44, 6
# The roles of each data set's columns, and whether its real classes are balanced.
DATA_SETS = {
    "stahl-breast-st": ({"response": "section"}, True),
    "best-platelets": ({"response": "class"}, True),
    "bottomly-rnaseq": ({"response": "strain", "batch": "batch"}, True),
    "hapmap-snps": ({"response": "sex"}, True),
    "west-breast": ({"response": "er"}, True),
    "singh-prostate": ({"response": "class"}, True),
    "gastric-nmr": ({"response": "class"}, False),
    "bladder": ({"response": "cancer", "batch": "batch"}, False),
}


def first_workflow(folder: Path, roles: dict[str, str]) -> tuple[Workflow, Data]:
    """What `init` writes, less the steps that the test does not depend on, and the data that it reads."""
    files = {"matrix": folder / "matrix.tsv.gz", "samples": folder / "samples.csv"}
    with tempfile.TemporaryDirectory() as place, chdir(place):
        write_workflow(Path("workflow.toml"), files, roles)
        written = tomllib.loads(Path("workflow.toml").read_text())
        steps = [step for step in written["step"] if step["use"].startswith(("normalize.", "test."))]
        steps[-1].pop("contrasts", None)
        results = widefold.run(written | {"step": steps})
    return results.workflow, results.data


def calls(workflow: Workflow, data: Data) -> list[np.ndarray]:
    """The textbook's, and the default's."""
    ((test, given),) = analysis_inputs(workflow, data, Caller())
    textbook = test.model_copy(update={"calibrate": False}).test(given).called
    # Calibrating only ever raises a p-value.
    return [textbook, test.test(given).called if textbook.any() else textbook]


def shuffled(data: Data, balanced: bool, seed: int) -> Data:
    rows = np.random.default_rng(seed).permutation(len(data.samples))[:SAMPLES]
    classes = np.arange(len(rows)) < (len(rows) // 2 if balanced else FEW)
    labels = Labels(classes[None], Classes.numbered(2), Units.of(len(rows), seed=seed))
    return replace(data.rows(rows), labels=labels, batch=None, group=None, seed=seed)


def main(root: Path, studies: int, names: list[str]) -> None:
    print(f"| data | test | any call, balanced | any call, {FEW} against the rest | real calls | kept |")
    print("|---" * 6 + "|")
    for name in names:
        roles, is_balanced = DATA_SETS[name]
        workflow, data = first_workflow(root / name, roles)
        cells = [name, f"`{workflow.methods[-1].name}`"]
        for balanced in (True, False):
            made = [
                [*map(np.any, calls(workflow, shuffled(data, balanced, seed)))] for seed in range(studies)
            ]
            cells.append("{:.0%} → {:.0%}".format(*np.mean(made, axis=0)))
        before, after = map(np.count_nonzero, calls(workflow, data))
        cells += [f"{before:,}", f"{after / max(before, 1):.0%}" + " (unbalanced)" * (not is_balanced)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]).resolve(), int([*sys.argv, 200][2]), sys.argv[3:] or list(DATA_SETS))
