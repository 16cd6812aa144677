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
SPECTRONAUT_IDS = (
    "EG.PrecursorId",
    "PEP.StrippedSequence",
    "PG.ProteinGroups",
    "PG.ProteinAccessions",
    "PG.Genes",
)
_SPECTRONAUT = re.compile(
    r"(\[\d+\] )?.+?((?:\.(?:raw|d|htrms|wiff|mzML))?\.(?:PG|PEP|EG)\.\w*Quantity.*)", re.I
)


def maxquant(table: Table) -> LabelledMatrix | None:
    if not table.first(["Majority protein IDs"]):
        return None
    header = [name.casefold() for name in table.header]
    starts = (start for start in MAXQUANT_QUANTITIES if any(n.startswith(start.casefold()) for n in header))
    if (start := next(starts, None)) is None and not table.layout.columns:
        return None
    why = "MaxQuant has several columns for each sample; these are its quantities."
    matrix = table.read(why, columns=f"{start}*", id_column=_moved_ids(table, MAXQUANT_ANNOTATIONS))
    cells = matrix.row_annotations
    flagged = np.array([name.startswith(("REV__", "CON__")) for name in matrix.row_ids])
    # Once those rows are gone, a total no longer shows itself by being the sum of the rest.
    flagged[-1] |= matrix.row_ids[-1].casefold() == "total"
    for name in cells.keys() & table.held(MAXQUANT_FLAGS):
        flagged |= cells[name].astype(object) == "+"
    described = {name: cells[name] for name in table.held(MAXQUANT_ANNOTATIONS) if name in cells}
    matrix = replace(matrix, row_annotations=described, assay="intensities")
    return without_rows(matrix, flagged, "contaminants, reverse hits and proteins only identified by site")


def _moved_ids(table: Table, names: tuple[str, ...]) -> str | None:
    """The best of these columns, if none of them is the first."""
    return None if table.header[0] in table.held(names) else table.first(names)


def spectronaut(table: Table) -> LabelledMatrix | None:
    if not (ids := table.first(SPECTRONAUT_IDS)):
        return None
    matches = filter(None, map(_SPECTRONAUT.fullmatch, table.header))
    patterns = Counter(f"{'[*] ' if match[1] else ''}*{match[2]}" for match in matches)
    matrix = table.read(
        "Spectronaut puts each sample's name inside a column's, and writes \"Filtered\" for no quantity.",
        columns=min(patterns, key=lambda pattern: (-patterns[pattern], len(pattern)), default=None),
        missing=["Filtered"],
        id_column=None if ids == table.header[0] else ids,
    )
    return replace(matrix, assay="intensities" if patterns else None)


def dia_nn(table: Table) -> LabelledMatrix | None:
    if table.header[0] not in table.held(("Protein.Group", "Genes")) or not table.first(
        ("Protein.Names", "N.Sequences")
    ):
        return None
    tallies = ("N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Precursor.Charge")
    matrix = table.read(
        "These columns of DIA-NN's describe the rows, and are no samples.",
        id_column=table.first(["Precursor.Id"]),
        skip_columns=table.held(tallies),
    ).by_samples()
    return replace(matrix, assay="intensities", aliases={run: names_of(run) for run in matrix.row_ids})
