"""The real studies of the comparison, each after the same label-free preparation for every method."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import widefold

# Folder, response, and any group, scale or classes to leave out.
STUDIES: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
    "classes": [
        ("alon-colon", "tissue", {"group": "patient", "scale": "raw"}),
        ("best-platelets", "class", {"scale": "counts"}),
        ("bladder", "outcome", {}),
        ("bottomly-rnaseq", "strain", {"scale": "counts"}),
        ("covid-olink", "severe", {}),
        ("fission-timecourse", "strain", {"scale": "counts"}),
        ("gastric-nmr", "class", {"scale": "raw", "without": ["QC"]}),
        ("gravier-breast", "class", {}),
        ("hapmap-snps", "population", {"group": "family"}),
        ("luo-autism", "class", {}),
        ("nci60-two-platform", "tissue", {"group": "cell_line", "without": ["PROSTATE"]}),
        ("p53-cell-lines", "class", {}),
        ("shipp-lymphoma", "class", {"scale": "raw"}),
        ("singh-prostate", "class", {"scale": "raw"}),
        ("stahl-breast-st", "spacex_region", {"scale": "counts"}),
        ("stemcells-four-studies", "celltype", {}),
        ("west-breast", "ln", {}),
        ("west-breast", "er", {}),
    ],
    "survival": [
        ("beer-lung", "time", {}),
        ("breast-chemo", "time", {}),
        ("gse3143-breast", "time", {}),
        ("lenz-chop", "time", {}),
        ("lenz-rchop", "time", {}),
        ("lung-harvard", "time", {}),
        ("tcga-acc", "time", {"scale": "raw"}),
        ("veer-breast", "time", {}),
    ],
    "numeric": [
        ("blood-methylation-age", "age_z", {}),
        ("gasoline-nir", "octane", {}),
        ("gdsc-drugs", "Methotrexate", {}),
        ("gdsc-drugs", "PD-0325901", {}),
        ("labor-train", "days_to_labor", {"group": "patient"}),
        ("liver-toxicity", "log10_ALT", {}),
        ("riboflavin", "log_rate", {"group": "run"}),
        ("sacurine", "age", {}),
        ("sacurine", "bmi", {}),
        ("wheat", "yield_env1", {}),
    ],
}
# Their most variable genes are predicted from the others.
FOR_GENES = ("gse3143-breast", "lenz-chop", "riboflavin")
SET_ASIDE = {
    *("bladder", "fission-timecourse", "hapmap-snps", "p53-cell-lines", "stahl-breast-st"),
    *("gse3143-breast", "lung-harvard", "gdsc-drugs", "wheat"),
}
"""These had no part in choosing the recipes."""


@dataclass(frozen=True)
class Study:
    name: str
    kind: str
    x: np.ndarray
    sheet: dict[str, np.ndarray]
    """With "y", and maybe "event" and "group"."""

    @property
    def set_aside(self) -> bool:
        return self.name.split()[0] in SET_ASIDE

    def run(self, steps: list[dict[str, Any]], seed: int = 0, **validate: Any) -> widefold.Results:
        roles = {name: name for name in self.sheet if name != "y"} | {
            "response": "y",
            "response_type": self.kind,
        }
        workflow = {"seed": seed, "data": roles, "step": steps, "validate": {"permutations": 0} | validate}
        return widefold.run(workflow, matrix=self.x, samples=self.sheet, jobs=1)


def studies(folder: Path, kind: str) -> Iterator[Study]:
    if kind != "genes":
        yield from (
            _read(folder / name, kind, response, **options) for name, response, options in STUDIES[kind]
        )
        return
    for name in FOR_GENES:
        x = pd.read_csv(folder / name / "matrix.tsv.gz", sep="\t", index_col=0).to_numpy().T
        for rank, gene in list(enumerate(np.argsort(-x.var(axis=0)), start=1))[9:100:45]:
            yield Study(f"{name} gene {rank}", "numeric", np.delete(x, gene, axis=1), {"y": x[:, gene]})


def _read(folder: Path, kind: str, response: str, group=None, scale=None, without=()) -> Study:
    sheet = pd.read_csv(folder / "samples.csv", dtype=str)
    sheet = sheet[sheet[response].notna() & ~sheet[response].isin(without)]
    x = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0)[sheet["sample"]].T
    x = (x.fillna(x.median()) if x.isna().any(axis=None) else x).dropna(axis=1).to_numpy(float)
    if scale == "counts":
        x = x[:, (x > 0).mean(axis=0) >= 0.1]
        depth = x.sum(axis=1, keepdims=True)
        x = x / depth * np.median(depth)
    x = np.log2(x.clip(0) + 1) if scale else x
    columns = {
        "y": pd.factorize(sheet[response], sort=True)[0]
        if kind == "classes"
        else sheet[response].to_numpy(float)
    }
    columns |= {"event": sheet["event"].to_numpy(int)} if kind == "survival" else {}
    columns |= {"group": pd.factorize(sheet[group].fillna(sheet["sample"]))[0]} if group else {}
    return Study(f"{folder.name} {response}", kind, x[:, np.ptp(x, axis=0) > 0], columns)
