"""Writes SIMULATED log ratios for eight tissues of eight cell lines each, with heavy-tailed noise.

Each tissue raises the two genes that are named after it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

TISSUES = ["BREAST", "CNS", "COLON", "LEUK", "MELAN", "NSCLC", "OVAR", "RENAL"]
rng = np.random.default_rng(0)
tissue = np.repeat(TISSUES, 8)
genes = [f"{name}-{number}" for name in TISSUES for number in range(2)]
genes += [f"other-{number}" for number in range(784)]

values = rng.standard_t(3, (800, 64))
values[:16] += 3.5 * (np.repeat(TISSUES, 2)[:, None] == tissue)

lines = pd.Index([f"simulated-{number}" for number in range(64)], name="sample")
table = pd.DataFrame(values.round(1), pd.Index(genes, name="feature"), lines).sample(frac=1, random_state=0)
table.to_csv(Path(__file__).with_name("matrix.tsv.gz"), sep="\t", compression={"method": "gzip", "mtime": 0})
pd.DataFrame({"platform": "cdna", "tissue": tissue}, lines).to_csv(Path(__file__).with_name("samples.csv"))
