"""Tells by its head which tool wrote a table. Each of these gives None for another tool's."""

from pathlib import Path

from widefold import LabelledMatrix, Layout
from widefold_plugins.readers import long, metaphlan, pedigree, proteomics, sequencing
from widefold_plugins.readers.table import Table

READERS = (
    long.olink,
    long.precursors,
    proteomics.maxquant,
    proteomics.spectronaut,
    proteomics.dia_nn,
    sequencing.featurecounts,
    sequencing.quantifier,
    sequencing.headerless,
    sequencing.cbioportal,
    metaphlan.profile,
    pedigree.plink_raw,
    long.plain,
)


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix | None:
    return read_known(Table.of_text(path, layout))


def read_known(table: Table) -> LabelledMatrix | None:
    return next(filter(None, (read(table) for read in READERS)), None)
