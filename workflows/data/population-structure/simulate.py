"""Writes SIMULATED genotypes of three populations, with two trios and two repeat genotypings."""

from pathlib import Path

import numpy as np
import pandas as pd

POPULATIONS, SIZE, MARKERS, DRIFT, MISSING = "ABC", 28, 3_000, 0.015, 0.003

rng, folder = np.random.default_rng(0), Path(__file__).parent
ancestral, weight = rng.uniform(0.1, 0.9, MARKERS), (1 - DRIFT) / DRIFT
genotypes, notes = {}, {}
for population in POPULATIONS:
    frequency = rng.beta(ancestral * weight, (1 - ancestral) * weight)
    for number in range(1, SIZE + 1):
        name = f"sim{population}{number:02}"
        genotypes[name] = rng.binomial(2, frequency)
        notes[name] = {"population": population, "family": name}
for child, father, mother in [("simA03", "simA01", "simA02"), ("simB03", "simB01", "simB02")]:
    genotypes[child] = rng.binomial(1, genotypes[father] / 2) + rng.binomial(1, genotypes[mother] / 2)
    notes[child] |= {"father": father, "mother": mother}
    notes[father]["family"] = notes[mother]["family"] = child
for name in ("simB10", "simC10"):
    genotypes[f"{name}.dup"], notes[f"{name}.dup"] = genotypes[name], notes[name]

pd.DataFrame.from_dict(notes, orient="index").to_csv(folder / "samples.csv", index_label="sample")
markers = pd.Index([f"snp{number + 1}" for number in range(MARKERS)], name="feature")
matrix = pd.DataFrame(genotypes, markers, dtype="Int8")
matrix = matrix.mask(rng.random(matrix.shape) < MISSING)
matrix.to_csv(folder / "matrix.tsv.gz", sep="\t", na_rep="NA", compression={"method": "gzip", "mtime": 0})
