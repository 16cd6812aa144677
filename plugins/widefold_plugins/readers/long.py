"""Long tables, with a row for each sample and feature. The engine turns them into matrices."""

import re
from dataclasses import replace

import numpy as np

from widefold import LabelledMatrix
from widefold_plugins.readers.table import Table, without_rows

WHY = "The table is long: it has a row for each sample and feature."
MOST_COLUMNS = 30
USUAL_NAMES = {
    "sample_column": r"(sample|run)(id|name)?",
    "id_column": r"(feature|gene|protein|probe|metabolite|analyte|assay|taxon|variable)(id|name)?",
    "value_column": r"value|counts?|intensity|abundance|expression|concentration|quantity|npx|tpm",
}
OLINK_CONTROLS = {
    "SampleID": r"^(?-i:CONTROL_SAMPLE|(NEG|PLATE)_CTRL)",
    "Assay": r" (control|ctrl)( \d)?$",
    **dict.fromkeys(("SampleType", "AssayType"), r"(?-i:^CONTROL$)|_(control|ctrl)$"),
}


def olink(table: Table) -> LabelledMatrix | None:
    if len(names := table.held(("SampleID", "OlinkID", "NPX"))) < len(USUAL_NAMES):
        return None
    matrix = table.read(WHY, **dict(zip(USUAL_NAMES, names, strict=True)))
    cells = matrix.row_annotations | {matrix.corner: np.array(matrix.row_ids, object)}
    controls = np.zeros(len(matrix.row_ids), bool)
    for name, pattern in OLINK_CONTROLS.items():
        if (column := table.first([name])) in cells:
            controls |= _holding(cells[column], pattern)
    is_npx = matrix.column_ids == names[-1:]
    return without_rows(replace(matrix, assay="log" if is_npx else None), controls, "Olink's controls")


def _holding(cells: np.ndarray, pattern: str) -> np.ndarray:
    found = {cell for cell in set(cells) if isinstance(cell, str) and re.search(pattern, cell, re.IGNORECASE)}
    return np.fromiter(map(found.__contains__, cells), bool, len(cells))


def precursors(table: Table) -> LabelledMatrix | None:
    """The main reports of DIA-NN and Spectronaut, which repeat a protein's quantity for each precursor."""
    for names in (("Run", "Protein.Group", "PG.MaxLFQ"), ("R.FileName", "PG.ProteinGroups", "PG.Quantity")):
        if len(table.held(names)) == len(names):
            matrix = table.read(WHY, missing=["Filtered"], **dict(zip(USUAL_NAMES, names, strict=True)))
            return replace(matrix, assay="intensities")
    return None


def plain(table: Table) -> LabelledMatrix | None:
    """Any table that has one column of each usual name."""
    if len(table.header) > MOST_COLUMNS:
        return None
    found = {
        setting: [name for name in table.header if re.fullmatch(usual, re.sub(r"[\W_]", "", name.casefold()))]
        for setting, usual in USUAL_NAMES.items()
    }
    if not all(found.values()) or found["value_column"][1:]:
        return None
    return table.read(WHY, **{setting: names[0] for setting, names in found.items()})
