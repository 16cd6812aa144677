"""Measures the workflow that `widefold init` writes, for each assay.

    python benchmarks/assays.py [--studies 20] [--size 6] [--only ASSAY] [--formats FOLDER]

The simulated studies have two classes, of which one is sequenced a third as deeply or loaded half as
much, and gaps. The folder, which needs R with edgeR, holds airway/ and maxquant/ as their tools wrote them.
"""

import argparse
import subprocess
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import widefold
from widefold.scaffold.workflow import write_workflow

FEATURES = 2_000
Study = Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]
"""Takes each sample's class, and the true log2 changes, samples by features."""

VOOM = """suppressMessages(library(edgeR))
counts <- read.delim("{matrix}", sep = "{separator}", row.names = 1)
sheet <- read.csv("airway_metadata.csv")
design <- model.matrix(~ celltype + dex, sheet)
y <- DGEList(counts[, sheet[[1]]])
y <- calcNormFactors(y[filterByExpr(y, group = sheet$dex), , keep.lib.sizes = FALSE])
cat(sum(topTable(eBayes(lmFit(voom(y, design), design)), coef = ncol(design), n = Inf)$adj.P.Val <= 0.05))
"""


def counts(rng: np.random.Generator, y: np.ndarray, change: np.ndarray, spread: float = 2) -> np.ndarray:
    means = np.exp(rng.normal(3.5, spread, change.shape[1])) * 2**change
    depths = np.where(y, 1 / 3, 1) * rng.uniform(0.8, 1.25, len(y))
    means *= (depths * means[0].sum() / means.sum(axis=1))[:, None]
    return rng.poisson(rng.gamma(20, means / 20)).astype(float)


def estimated(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    shared = rng.random(change.shape[1]) < 0.6
    return counts(rng, y, change) * np.where(shared, rng.uniform(0.9, 1.1, change.shape), 1)


def tpm(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    rates = counts(rng, y, change) / rng.lognormal(0, 0.7, change.shape[1])
    return 1e6 * rates / rates.sum(axis=1, keepdims=True)


def proportions(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    reads = counts(rng, y, change - 3 + rng.normal(0, 1, change.shape), spread=2.5)
    return reads / reads.sum(axis=1, keepdims=True)


def logs(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The lower a value, the likelier it is to be missing."""
    noise = rng.normal(size=change.shape) * 0.4 * np.sqrt(8 / rng.chisquare(8, change.shape[1]))
    x = rng.normal(24, 2, change.shape[1]) + change + noise + (rng.normal(0, 0.3, len(y)) - y)[:, None]
    return np.where(x + rng.normal(0, 0.7, x.shape) < 21, np.nan, x)


def betas(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    m = rng.choice([-3.5, 0, 3], change.shape[1]) + change + rng.normal(0, 0.5, change.shape)
    return 1 / (1 + 2**-m)


def genotypes(rng: np.random.Generator, y: np.ndarray, change: np.ndarray) -> np.ndarray:
    odds = rng.uniform(0.1, 1, change.shape[1]) * 2**change
    failed = rng.random(change.shape) < np.where(y, 0.1, 0.01)[:, None]
    return np.where(failed, -9, rng.binomial(2, odds / (1 + odds)))


# The assay that it should be taken for, the simulation, its features, and how many times the usual size.
STUDIES: dict[str, tuple[str, Study, int, int]] = {
    "whole counts": ("counts", counts, FEATURES, 1),
    "estimated counts": ("counts", estimated, FEATURES, 1),
    "TPM": ("tpm", tpm, FEATURES, 1),
    "log2(count + 1)": ("log-counts", lambda *study: np.log2(counts(*study) + 1), FEATURES, 1),
    "log2(TPM + 1)": ("log-counts", lambda *study: np.log2(tpm(*study) + 1), FEATURES, 1),
    "intensities, 0 if undetected": ("intensities", lambda *s: np.nan_to_num(2 ** logs(*s)), FEATURES, 1),
    "a panel of 60 intensities": ("intensities", lambda *study: 2 ** logs(*study), 60, 1),
    "logs": ("log", logs, FEATURES, 1),
    "betas": ("beta", betas, FEATURES, 1),
    "proportions": ("proportions", proportions, 300, 2),
    "genotypes, -9 if not called": ("genotypes", genotypes, FEATURES, 8),
}


def calls(matrix: Path, samples: Path, **roles: str) -> tuple[str, set[str]]:
    """The assay that `init` finds, and the calls of its workflow. The signature is not needed for them."""
    with tempfile.TemporaryDirectory() as folder:
        files = {"matrix": matrix, "samples": samples}
        write_workflow(out := Path(folder, "workflow.toml"), roles | files)
        workflow = tomllib.loads(out.read_text())
    workflow["step"] = [step for step in workflow["step"] if step["use"].startswith(("normalize", "test"))]
    tests = widefold.run(workflow, matrix=matrix, samples=samples, jobs=1).tests
    return workflow["data"]["assay"], set(tests.feature[tests.q <= 0.05])


def calls_in(table: pd.DataFrame, classes: np.ndarray) -> tuple[str, set[str]]:
    """`table` has features in rows."""
    with tempfile.TemporaryDirectory() as folder:
        matrix, samples = Path(folder, "matrix.tsv"), Path(folder, "samples.csv")
        table.to_csv(matrix, sep="\t", index_label="feature", na_rep="NA")
        pd.DataFrame({"sample": table.columns, "class": classes}).to_csv(samples, index=False)
        return calls(matrix, samples, response="class")


def simulated(name: str, size: int, seed: int, raised: float) -> tuple[bool, int, int]:
    """Whether the assay is recognised, and how many calls are true and false."""
    assay, study, features, times = STUDIES[name]
    rng, y = np.random.default_rng([seed, bool(raised)]), np.repeat([0, 1], size * times)
    changed = np.arange(features) < raised * features
    x = study(rng, y, 2.0 * np.outer(y, changed))
    x = np.where(rng.random(x.shape) < 0.02, np.nan, x)
    table = pd.DataFrame(x).rename(index="s{}".format, columns="f{}".format).T
    found, called = calls_in(table, np.where(y, "case", "control"))
    true = len(called & set(table.index[changed]))
    return found == assay, true, len(called) - true


def simulations(names: list[str], studies: int, size: int) -> None:
    print("| values | recognised | null studies with a call | false share | changes found |")
    print("|---" * 5 + "|")
    for name in names:
        null, raised = (
            np.array([simulated(name, size, seed, share) for seed in range(studies)]) for share in (0, 0.1)
        )
        false_share = np.mean(raised[:, 2] / raised[:, 1:].sum(axis=1).clip(1))
        print(
            f"| {name} | {null[:, 0].sum() + raised[:, 0].sum()} of {2 * studies} "
            f"| {np.count_nonzero(null[:, 2])} of {studies} | {false_share:.1%} "
            f"| {raised[:, 1].mean() / (0.1 * STUDIES[name][2]):.0%} |",
            flush=True,
        )


def real(formats: Path) -> None:
    airway = formats / "airway"
    for matrix, separator in ("airway_rawcounts.csv.gz", ","), ("kallisto_counts.tsv.gz", "\t"):
        script = VOOM.format(matrix=matrix, separator=separator)
        voom = subprocess.check_output(["Rscript", "-"], input=script, cwd=airway, text=True)
        assay, called = calls(
            airway / matrix, airway / "airway_metadata.csv", response="dex", group="celltype"
        )
        print(f"{matrix} ({assay}): {len(called):,} calls; voom {int(voom):,}")
    proteins = pd.read_csv(formats / "maxquant/proteinGroups.txt", sep="\t", index_col=0)
    design = pd.read_csv(formats / "maxquant/exp_design_p10_0144.txt", sep="\t")
    table = proteins[[f"LFQ intensity {label}" for label in design.label]]
    (assay, zeros), (_, gaps) = (calls_in(t, design.condition) for t in (table, table.where(table > 0)))
    print(
        f"MaxQuant ({assay}): {len(zeros)} calls; {len(gaps)} with NA for zero; {len(zeros & gaps)} in both"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--size", type=int, default=6, help="samples in a class")
    parser.add_argument("--only", help="an assay")
    parser.add_argument("--formats", type=Path)
    arguments = parser.parse_args()
    if arguments.formats:
        real(arguments.formats)
    else:
        chosen = [name for name, (assay, *_) in STUDIES.items() if arguments.only in (None, assay)]
        simulations(chosen, arguments.studies, arguments.size)
