"""What the tools that count reads write: for all samples at once, or a file for each."""

import re
from dataclasses import replace

import numpy as np

from widefold import Choice, InputError, LabelledMatrix, Layout, names_of
from widefold_plugins.readers.table import Table

PLACES = ("Chr", "Start", "End", "Strand", "Length")
ESTIMATES = ("NumReads", "est_counts", "expected_count")
STRANDS = ("unstranded", "stranded_first", "stranded_second")
STRANDED_SHARE = 0.8
"""A library is stranded if one strand has this share of the reads."""
_ID_NAME = re.compile(
    r"|(ens)?(gene|feature|probe|protein|transcript)s?(id|name)?|(.*[ _.])?(id|name|symbol)", re.IGNORECASE
)


def featurecounts(table: Table) -> LabelledMatrix | None:
    if table.header[0] == "Status" and any(row[0] == "Assigned" for row in table.rows):
        raise InputError(
            f"{table.source}: is featureCounts' summary of how reads were assigned, not the counts. "
            "Use the file without .summary in its name."
        )
    if len(table.header) < 6 or table.header[:6] != table.held(("Geneid", *PLACES)):
        return None
    skipped = (*PLACES, *(table.layout.skip_columns or ()))
    matrix = table.reader(table.layout.changed(skip_columns=skipped)).by_samples()
    return replace(matrix, assay="counts", aliases={bam: names_of(bam) for bam in matrix.row_ids})


def quantifier(table: Table) -> LabelledMatrix | None:
    """One sample from Salmon, kallisto or RSEM, or from STAR as the GDC serves it."""
    if len(table.held(STRANDS)) == len(STRANDS) and not table.layout.value_column:
        matrix = table.reader(table.layout.changed(value_column=STRANDS[0]))
        strands = [matrix.row_annotations[name].astype(float) for name in table.held(STRANDS[1:])]
        why, column = _strand(matrix.row_ids, *strands)
    elif (counts := table.first([*ESTIMATES, STRANDS[1]])) and table.first(("TPM", "tpm", "tpm_unstranded")):
        why, column = (
            "Each file is a sample, and these are its estimated counts.",
            counts,
        )
    else:
        return None
    matrix = table.read(why, value_column=column)
    is_per_million = re.search("tpm|fpkm", matrix.column_ids[0], re.IGNORECASE)
    return replace(matrix, assay="tpm" if is_per_million else "counts", row_annotations=_names(matrix))


def _names(matrix: LabelledMatrix) -> dict[str, np.ndarray]:
    """The other numbers in a sample's file are that sample's alone."""
    return {name: cells for name, cells in matrix.row_annotations.items() if cells.dtype == object}


def headerless(table: Table) -> LabelledMatrix | None:
    """One sample from htseq-count or STAR. What passed for the header is the first row."""
    name, *cells = table.header
    is_star = name == "N_unmapped" and len(cells) == len(STRANDS)
    if not is_star and (
        len(cells) != 1 or _ID_NAME.fullmatch(name) or not re.fullmatch(r"[\d.]+([eE][-+]?\d+)?", cells[0])
    ):
        return None
    read = table.reader(Layout(missing=table.layout.missing))
    ids, values = [name, *read.row_ids], np.vstack([np.array(cells, float), read.values])
    if not is_star:
        is_whole = bool((values == values.round()).all())
        layout = table.layout.changed(value_column="count")
        return LabelledMatrix(
            read.source, values, ids, ["count"], layout=layout, assay="counts" if is_whole else None
        )
    why, column = _strand(ids, values[:, 1], values[:, 2])
    choices = () if table.layout.value_column else (Choice(why, {"value_column": column}),)
    if (column := table.layout.value_column or column) not in STRANDS:
        raise InputError(f"{table.source}: for STAR's counts, value_column is one of {', '.join(STRANDS)}.")
    counts, layout = values[:, [STRANDS.index(column)]], table.layout.changed(value_column=column)
    return LabelledMatrix(read.source, counts, ids, [column], assay="counts", layout=layout, choices=choices)


def _strand(ids: list[str], first: np.ndarray, second: np.ndarray) -> tuple[str, str]:
    """The reason, and the column of STAR's that suits the library."""
    genes = [not name.startswith("N_") for name in ids]
    totals = first[genes].sum(), second[genes].sum()
    for column, total in zip(STRANDS[1:], totals, strict=True):
        if total > STRANDED_SHARE * sum(totals):
            return "Each file is a sample, and STAR found nearly all reads on this strand.", column
    return "Each file is a sample, and STAR found reads on both strands alike.", STRANDS[0]


def cbioportal(table: Table) -> LabelledMatrix | None:
    """Some of its genes have only an Entrez id."""
    if table.header[:2] != ["Hugo_Symbol", "Entrez_Gene_Id"]:
        return None
    matrix = table.read(skip_columns=["Entrez_Gene_Id"], missing=["[Not Available]"])
    entrez = matrix.row_annotations.get("Entrez_Gene_Id", matrix.row_ids)
    ids = [
        name or str(number).removesuffix(".0") for name, number in zip(matrix.row_ids, entrez, strict=True)
    ]
    return replace(matrix, row_ids=ids, layout=None).by_samples()
