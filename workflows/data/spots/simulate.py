"""Writes SIMULATED counts for 240 spots of a tissue section, with a tumour at its centre.

Genes named tumor-*, rim-* and gradient-* are raised in the tumour, around it, and from left to right.
Four hidden programmes, unrelated to place, act on all the genes.
"""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
x, y = (np.indices((16, 15)).reshape(2, -1).T - [7.5, 7]).T
region = np.digitize(np.hypot(x, y), [4.5, 6.8])
patterns = {"tumor": region == 0, "rim": region == 1, "gradient": x / 10}
genes = [f"{name}-{number}" for name in patterns for number in range(10)]
genes += [f"other-{number}" for number in range(770)]

logs = rng.normal(size=(240, 4)) @ rng.normal(scale=0.25, size=(4, 800)) + rng.normal(0.3, 1, 800)
logs[:, :30] += 0.8 * np.column_stack(list(patterns.values())).repeat(10, axis=1)
counts = rng.poisson(rng.lognormal(sigma=0.4, size=(240, 1)) * np.exp(logs))

spots = pd.Index([f"simulated-{number}" for number in range(240)], name="sample")
matrix = pd.DataFrame(counts.T, pd.Index(genes, name="feature"), spots).sample(frac=1, random_state=0)
matrix.to_csv(Path(__file__).with_name("matrix.tsv.gz"), sep="\t", compression={"method": "gzip", "mtime": 0})
columns = {"x": x, "y": y, "spacex_region": np.array(["tumor", "intermediate", "normal"])[region]}
pd.DataFrame(columns, spots).to_csv(Path(__file__).with_name("samples.csv"))
