"""Writes SIMULATED expression of 40 cell lines, each measured on two platforms."""

from pathlib import Path

import numpy as np
import pandas as pd

TISSUES, LINES, GENES = ["BREAST", "COLON", "LEUK", "RENAL"], 40, 200

rng, folder = np.random.default_rng(0), Path(__file__).parent
tissue = np.arange(LINES) % len(TISSUES)
truth = rng.normal(scale=0.6, size=(len(TISSUES), GENES))[tissue] + rng.normal(scale=0.7, size=(LINES, GENES))
# Each platform has its own level and gain for every gene.
measured = [
    rng.normal(size=GENES) + rng.uniform(0.6, 1.4, GENES) * gain * rng.normal(truth, 0.6) for gain in (1, 1.6)
]
sheet = pd.DataFrame(
    {"platform": platform, "cell_line": f"line{line + 1:02}", "tissue": TISSUES[tissue[line]]}
    for platform in ("cdna", "affy")
    for line in range(LINES)
)
sheet.index = pd.Index("sim_" + sheet.cell_line + "_" + sheet.platform, name="sample")
sheet.to_csv(folder / "samples.csv")
genes = pd.Index([f"gene{number + 1}" for number in range(GENES)], name="feature")
matrix = pd.DataFrame(np.vstack(measured).T.round(2), genes, sheet.index)
matrix.to_csv(folder / "matrix.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0})
