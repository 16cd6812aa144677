"""How a saved model treats honest and faulty samples of real studies, and second cohorts.

python benchmarks/new_samples.py DATA_FOLDER [halves | cohorts | wide]
"""

import logging
import subprocess
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import widefold
from signature.studies import STUDIES
from widefold.scaffold.workflow import write_workflow

COHORTS = [
    ("lenz-chop", "lenz-rchop", {"response": "time", "event": "event"}),
    ("lung-michigan", "lung-harvard", {"response": "time", "event": "event"}),
    ("labor-train", "labor-test", {"response": "days_to_labor", "group": "patient"}),
    ("singh-prostate", "singh-prostate-test", {"response": "class"}),
]
SPLITS = 3
SHOWN = ("c_index", "correlation", "r2", "accuracy", "auc", "calibration_slope")


def trained(matrix: Path, samples: Path, **roles: str) -> widefold.Model:
    """By the workflow that `init` writes, less what plays no part in the model."""
    with tempfile.TemporaryDirectory() as folder:
        write_workflow(path := Path(folder, "workflow.toml"), {"matrix": matrix, "samples": samples, **roles})
        workflow = tomllib.loads(path.read_text())
    workflow["step"] = [step for step in workflow["step"] if not step["use"].startswith(("test.", "pca."))]
    workflow["validate"] = workflow.get("validate", {}) | {"repeats": 1, "permutations": 0}
    return widefold.run(workflow, matrix=matrix, samples=samples, jobs=1).model


def withheld(model: widefold.Model, x: pd.DataFrame) -> float:
    """The share of the samples. NaN if the cohort is refused."""
    try:
        return float((model.predict(x)["flag"] != "").mean())
    except widefold.InputError:
        return np.nan


def misled(model: widefold.Model, honest: pd.DataFrame, faulty: pd.DataFrame) -> float:
    """The share of the samples that get another class, or a number that is off by a standard deviation."""
    try:
        right, given = (list(model.predict(x).values())[1] for x in (honest, faulty))
    except widefold.InputError:
        return np.nan
    if model.classes:
        return float(np.mean((given != right) & (given != "") & (right != "")))
    return float(np.mean(np.abs(given - right) > np.nanstd(right)))


def halves(data: Path, scratch: Path) -> None:
    rows = {}
    for seed, (kind, studies) in product(range(SPLITS), STUDIES.items()):
        for name, response, options in {study[0]: study for study in studies}.values():
            sheet = pd.read_csv(data / name / "samples.csv", dtype=str).dropna(subset=response)
            sheet = sheet[~sheet[response].isin(options.get("without", ()))]
            x = pd.read_csv(data / name / "matrix.tsv.gz", sep="\t", index_col=0).rename(index=str).T
            units = pd.factorize(sheet[options.get("group", "sample")].fillna(sheet["sample"]))[0]
            first = np.random.default_rng(seed).permutation(units.max() + 1)[units] % 2 == 0
            sheet[first].to_csv(scratch / "samples.csv", index=False)
            x.loc[sheet["sample"][first]].T.to_csv(scratch / "matrix.tsv", sep="\t", na_rep="NA")
            roles = {"response": response, "response_type": kind} | (
                {"event": "event"} if kind == "survival" else {}
            )
            model = trained(scratch / "matrix.tsv", scratch / "samples.csv", **roles)
            new, labels = x.loc[sheet["sample"][~first]], sheet[response][~first].to_numpy()
            classes = [new[labels == label] for label in set(labels)] if kind == "classes" else []
            faulty = {
                "ln": new * np.log(2),
                "log10": new * np.log10(2),
                "plus 1": new + 1,
                "scrambled": new.set_axis(np.random.default_rng(0).permutation(new.columns), axis=1),
            }
            rows[f"{name} {seed}"] = {
                "assay": model.assay.name,
                "samples": len(new),
                "withheld": withheld(model, new) * len(new),
                "needed only": withheld(model, new[model.features[model.needed]]) * len(new),
                "classes refused": sum(np.isnan(withheld(model, one)) for one in classes),
                **{fault: misled(model, new, one) for fault, one in faulty.items()},
            }
    table = pd.DataFrame.from_dict(rows, orient="index")
    faults = table.iloc[:, 5:]
    print(table.round(2).to_string(), table.iloc[:, 1:5].sum(skipna=False), sep="\n")
    print("Faulty cohorts:", faults.size, "refused:", faults.isna().to_numpy().sum())
    print("Misled for over a tenth of the samples:", faults.stack()[lambda share: share > 0.1], sep="\n")


def cohorts(data: Path, scratch: Path) -> None:
    for first, second, roles in COHORTS:
        model = trained(data / first / "matrix.tsv.gz", data / first / "samples.csv", **roles)
        for options in ({}, {"any_scale": True}, {"align": "cohort"}):
            files = data / second / "matrix.tsv.gz", data / second / "samples.csv"
            try:
                found = widefold.evaluate(model, *files, **options).typed_summary
            except widefold.InputError as error:
                print(second, options, error)
            else:
                figures = {name: str(found.estimate(name)) for name in SHOWN if name in found.intervals}
                print(second, options, f"{found.samples} scored, {len(found.withheld)} withheld", figures)


def wide(_: Path, scratch: Path) -> None:
    random, y = np.random.default_rng(0), np.arange(20) % 2
    steps = [{"use": use} for use in ("normalize.winsorize", "normalize.standardize", "screen.f")]
    steps += [{"use": "size.top", "k": 10}, {"use": "classify.lda"}]
    workflow = {"data": {"response": "y"}, "step": steps, "validate": {"repeats": 1, "permutations": 0}}
    for width, count in ((100, 1), (450_000, 10_000)):
        x = pd.DataFrame(random.normal(size=(20, width))).add_prefix("cg")
        model = widefold.run(workflow, matrix=x, samples={"y": y}, out=scratch / str(width), jobs=1).model
        new = pd.DataFrame(random.normal(size=(count, 10)), columns=model.features[model.needed])
        new.rename(index="s{}".format).to_csv(scratch / "new.csv", index_label="sample")
        line = [
            "widefold",
            "predict",
            scratch / str(width),
            scratch / "new.csv",
            "--out",
            scratch / "out.csv",
        ]
        # A child of this process would report this one's memory as its own peak.
        peak = "import subprocess as s, sys, resource as r; s.run(sys.argv[1:]); print(*r.getrusage(-1)[:3])"
        done = subprocess.check_output([sys.executable, "-c", peak, sys.executable, "-m", *line], text=True)
        user, system, kilobytes = map(float, done.split()[-3:])
        print(f"{count:,} samples, trained on {width:,}: {user + system:.2f} CPU s, {kilobytes / 1e3:.0f} MB")


if __name__ == "__main__":
    logging.getLogger("widefold").setLevel(logging.ERROR)
    for part in (halves, cohorts, wide):
        if sys.argv[2:] in ([], [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(sys.argv[1]), Path(scratch))
