"""The protein tables of MaxQuant, Spectronaut and DIA-NN."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from widefold import LabelledMatrix, names_of
from widefold_plugins.readers.table import Table, without_rows

MAXQUANT_QUANTITIES = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")
MAXQUANT_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
MAXQUANT_ANNOTATIONS = ("Protein IDs", "Majority protein IDs", "Protein names", "Gene names")
_SPECTRONAUT = re.compile(
    r"(\[\d+\] )?.+?((?:\.(?:raw|d|htrms|wiff|mzML))?\.(?:PG|PEP|EG)\.\w*Quantity.*)", re.I
)


def maxquant(table: Table) -> LabelledMatrix | None:
    if "Majority protein IDs" not in table.header:
        return None
    starts = (start for start in MAXQUANT_QUANTITIES if any(name.startswith(start) for name in table.header))
    if (start := next(starts, None)) is None and not table.layout.columns:
        return None
    matrix = table.read(
        "MaxQuant has several columns for each sample; these are its quantities.", columns=f"{start}*"
    )
    cells = matrix.row_annotations
    flagged = np.array([name.startswith(("REV__", "CON__")) for name in matrix.row_ids])
    for name in cells.keys() & MAXQUANT_FLAGS:
        flagged |= cells[name].astype(object) == "+"
    described = {name: cells[name] for name in MAXQUANT_ANNOTATIONS if name in cells}
    matrix = replace(matrix, row_annotations=described, assay="intensities")
    return without_rows(matrix, flagged, "contaminants, reverse hits and proteins only identified by site")


def spectronaut(table: Table) -> LabelledMatrix | None:
    if not table.header[0].startswith(("PG.", "PEP.", "EG.")):
        return None
    matches = filter(None, map(_SPECTRONAUT.fullmatch, table.header))
    patterns = Counter(f"{'[*] ' if match[1] else ''}*{match[2]}" for match in matches)
    matrix = table.read(
        "Spectronaut puts each sample's name inside a column's, and writes \"Filtered\" for no quantity.",
        columns=min(patterns, key=lambda pattern: (-patterns[pattern], len(pattern)), default=None),
        missing=["Filtered"],
    )
    return replace(matrix, assay="intensities" if patterns else None)


def dia_nn(table: Table) -> LabelledMatrix | None:
    if table.header[0] not in ("Protein.Group", "Genes") or not table.first(("Protein.Names", "N.Sequences")):
        return None
    tallies = ("N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Precursor.Charge")
    matrix = table.read(
        "These columns of DIA-NN's describe the rows, and are no samples.",
        id_column=table.first(["Precursor.Id"]),
        skip_columns=[name for name in tallies if name in table.header],
    ).by_samples()
    return replace(matrix, assay="intensities", aliases={run: names_of(run) for run in matrix.row_ids})
