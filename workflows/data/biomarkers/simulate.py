"""Writes the SIMULATED study in this folder: raw intensities of 300 genes in 30 patients' two tissues.

Only the first three genes differ by tissue. Tumours raise sim001 and lower sim002, and they move
sim003 either way, which a linear rule cannot use.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS, GENES = 30, 300

rng = np.random.default_rng(0)
patient, is_tumour = np.arange(PATIENTS).repeat(2), np.tile([False, True], PATIENTS)
noise = rng.normal(size=(2 * PATIENTS, GENES)) + 0.4 * rng.normal(size=(PATIENTS, GENES))[patient]
noise[is_tumour, :2] += 2, -2
noise[is_tumour, 2] += rng.choice([-3.5, 3.5], PATIENTS)
logs = rng.normal(8, 1, GENES) + 0.5 * noise + rng.normal(0, 0.3, (2 * PATIENTS, 1))

samples = pd.Index([f"simulated{number:02}" for number in range(1, 2 * PATIENTS + 1)], name="sample")
genes = pd.Index([f"sim{number:03}" for number in range(1, GENES + 1)], name="feature")
matrix = pd.DataFrame((2**logs.T).round().astype(int), genes, samples)
sheet = pd.DataFrame({"tissue": np.where(is_tumour, "tumor", "normal"), "patient": patient + 1}, samples)
folder = Path(__file__).parent
matrix.to_csv(folder / "matrix.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0})
sheet.to_csv(folder / "samples.csv")
