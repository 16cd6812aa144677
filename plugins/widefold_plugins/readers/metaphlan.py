"""MetaPhlAn's profiles, single or merged, which have a row for every clade from kingdom to strain."""

from dataclasses import replace

import numpy as np

from widefold import LabelledMatrix
from widefold_plugins.readers.table import Table, without_rows

RANKS = {"s": "species", "g": "genus", "f": "family", "o": "order", "c": "class", "p": "phylum"}


def profile(table: Table) -> LabelledMatrix | None:
    if not any(row[0].startswith("k__") and "|p__" in row[0] for row in table.rows):
        return None
    taxon_ids = table.held(("NCBI_tax_id", "clade_taxid"))
    matrix = table.read(value_column=table.first(["relative_abundance"]), skip_columns=taxon_ids)
    layout = table.layout.changed(value_column=matrix.layout and matrix.layout.value_column)
    ranks = np.array([clade.rpartition("|")[2].partition("__")[0] for clade in matrix.row_ids])
    # Clades of several ranks hold the same reads over again.
    rank = next(rank for rank in RANKS if rank in ranks or rank == "p")
    matrix = without_rows(matrix, ranks != rank, f"the clades whose rank is not {RANKS[rank]}")
    if layout.value_column:
        matrix = replace(matrix, choices=())
    return replace(matrix, assay="proportions", layout=layout)
