"""Simulated designed experiments with a known truth, for tests and benchmarks."""

import numpy as np

from support import data_of

NESTED = {"design": "line / time", "coding": "step"}
CLUSTER_SHARES = np.array([4, 4, 3, 3, 2, 2, 1, 1]) / 20
CLUSTER_COEFFICIENTS = np.array(
    [
        [2, 0, 1, 1, 0, 0],
        [-2, 0, -1, -1, 0, 0],
        [0, 2, 0, 0, 0, 0],
        [0, -2, 0, 0, 0, 0],
        [0, 0, 2, 0, 1, 0],
        [0, 0, -2, 0, 0, -1],
        [1, 1, 0, -1, -1, 0],
        [-1, 0, 0, 1, 1, 1],
    ]
)


def layout(replicates=3, lines=2, times=3):
    """The sample sheet of lines by times; `replicates` is one number, or one for each condition."""
    condition = np.repeat(np.arange(lines * times), replicates)
    return {"line": np.array(list("ABCDEF"))[condition // times], "time": condition % times}


def step_columns(sheet):
    """Each line but the first, then every line's steps in time: the coefficients of NESTED."""
    lines, times = np.unique(sheet["line"]), np.unique(sheet["time"])
    levels = [sheet["line"] >= line for line in lines[1:]]
    steps = [(sheet["line"] == line) & (sheet["time"] >= time) for line in lines for time in times[1:]]
    return np.column_stack(levels + steps).astype(float)


def sparse_effects(rng, count, genes, changed, sizes=(1.5, 4)):
    """Coefficients by genes, in gene SDs. The first `changed` genes have one to three that are not zero."""
    active = rng.random((count, genes)).argsort(axis=0) < rng.choice([1, 2, 3], genes, p=[0.5, 0.3, 0.2])
    active[:, changed:] = False
    return active * rng.uniform(*sizes, active.shape) * rng.choice([-1, 1], active.shape)


def gene_sds(rng, genes):
    return np.sqrt(0.2 / rng.chisquare(4, genes))


def time_course(seed=0, genes=5000, changed=1000, sheet=None, sizes=(1.5, 4)):
    """The matrix, its sheet and the true coefficients."""
    rng, sheet = np.random.default_rng(seed), sheet or layout()
    columns = step_columns(sheet)
    effects = sparse_effects(rng, columns.shape[1], genes, changed, sizes)
    x = (columns @ effects + rng.normal(size=(len(columns), genes))) * gene_sds(rng, genes)
    return x, sheet, effects


def eight_clusters(seed=0, genes=1000, spread=0.5):
    """A study whose six condition means follow a mixture of sparse profiles, and each gene's cluster."""
    rng, sheet = np.random.default_rng(seed), layout(2)
    truth = rng.choice(8, genes, p=CLUSTER_SHARES)
    noise = np.sqrt(0.7) * rng.normal(size=(6, genes)) + np.sqrt(0.3) * rng.normal(size=genes)
    means = np.insert(step_columns(layout(1)), 0, 1, axis=1) @ CLUSTER_COEFFICIENTS[truth].T
    means += noise * spread * np.where(truth % 2, 1.2, 0.8)
    return data_of(np.repeat(means, 2, axis=0), sheet=sheet, seed=seed), truth


def column(findings, name):
    """A column of a test's table, in the order of the matrix."""
    return findings.table[name][np.argsort([int(feature[1:]) for feature in findings.table["feature"]])]


def counts(seed=0, depth=(1,) * 12, genes=600, change=1, dispersion=0.1):
    """Negative binomial counts, samples by genes. `change` multiplies their means."""
    rng = np.random.default_rng(seed)
    mean = np.exp(rng.normal(4, 1.5, genes)) * np.asarray(depth, float)[:, None] * change
    dispersions = dispersion * np.exp(rng.normal(0, 0.5, genes))
    return rng.poisson(rng.gamma(1 / dispersions, mean * dispersions)).astype(float)
