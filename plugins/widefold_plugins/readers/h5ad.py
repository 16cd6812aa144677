"""AnnData files: X is the matrix, and obs the sample sheet."""

import warnings
from pathlib import Path

import anndata

from widefold import LabelledMatrix, matrix_of


def read_matrix(path: Path) -> LabelledMatrix:
    # Its warnings are about older layouts, which it reads all the same, and about repeated ids.
    with warnings.catch_warnings(action="ignore"):
        cells = anndata.read_h5ad(path, backed="r")
    try:
        return matrix_of(cells, str(path))
    finally:
        cells.file.close()
