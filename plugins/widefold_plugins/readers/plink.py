"""PLINK 1 filesets. A value counts the first allele of the .bim file, and .fam is the sample sheet."""

from pathlib import Path

import numpy as np
from bed_reader import open_bed

from widefold import InputError, LabelledMatrix, Layout, Variant, read_lines, require_memory
from widefold_plugins.readers.pedigree import individuals

FIELDS = 6


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    bed, bim, fam = files = tuple(path.with_suffix(suffix) for suffix in (".bed", ".bim", ".fam"))
    if absent := [file for file in files if not file.is_file()]:
        raise InputError(f"{path}: there is no {absent[0]}. Keep the .bed, .bim and .fam together, unpacked.")
    samples, sheet = individuals(str(path), _columns(fam))
    chromosomes, names, _, positions, counted, other = _columns(bim)
    require_memory(path, len(samples) * len(names))
    with open_bed(bed, iid_count=len(samples), sid_count=len(names), num_threads=1) as file:
        values = file.read(dtype="float64", order="C")
    called = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        frequencies = values.sum(axis=0, where=called) / (2 * called.sum(axis=0))
    ids = (f"{chromosomes[at]}:{positions[at]}" if name == "." else name for at, name in enumerate(names))
    return LabelledMatrix(
        str(path),
        values,
        samples,
        list(map(Variant.of, ids, counted, other, frequencies.tolist())),
        oriented=True,
        sheet=sheet,
        files=files,
        column_annotations={
            "chromosome": np.array(chromosomes, object),
            "position": np.array(positions, object),
        },
        assay="genotypes",
    )


def _columns(path: Path) -> list[list[str]]:
    """Any run of tabs or spaces parts them."""
    cells: list[str] = []
    for number, line in read_lines(path):
        if 0 < len(fields := line.split()) < FIELDS:
            raise InputError(f"{path}: line {number} has {len(fields)} fields, not {FIELDS}. Correct it.")
        cells += fields[:FIELDS]
    return [cells[field::FIELDS] for field in range(FIELDS)]
