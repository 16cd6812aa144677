"""Writes a simulated cohort: 160 patients, 600 genes, and survival that follows stage, age and 15 genes."""

from pathlib import Path

import numpy as np
import pandas as pd

random, count, here = np.random.default_rng(0), 160, Path(__file__).parent
stage, age = random.choice(3, count, p=[0.45, 0.35, 0.2]), random.normal(62, 9, count).round()
programme = random.normal(size=count)
x = random.uniform(6, 12, 600) + random.normal(0, 0.7, (count, 600))
x[:, :15] += 0.6 * programme[:, None] * (-1) ** np.arange(15)
# These only repeat the stage, so they add nothing to it.
x[:, 15:45] += 0.6 * stage[:, None]
times = random.exponential(90 / np.exp(0.6 * stage + 0.03 * (age - 62) + 0.9 * programme))
ends = random.uniform(24, 120, count)

patients = [f"p{number:03}" for number in range(1, count + 1)]
matrix = pd.DataFrame(x.T, [f"gene{number:03}" for number in range(1, 601)], patients).round(2)
matrix.to_csv(
    here / "matrix.tsv.gz", sep="\t", index_label="gene", compression={"method": "gzip", "mtime": 0}
)
sheet = {
    "sample": patients,
    "months": np.minimum(times, ends).round(1),
    "status": np.where(times <= ends, "dead", "alive"),
    "stage": np.where(random.random(count) < 0.04, "", np.array(["I", "II", "III"])[stage]),
    "age": age.astype(int),
}
pd.DataFrame(sheet).to_csv(here / "samples.csv", index=False)
