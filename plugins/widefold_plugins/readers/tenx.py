"""Cell Ranger's Matrix Market files: matrix.mtx, barcodes.tsv, and features.tsv or genes.tsv."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

from widefold import InputError, LabelledMatrix, Layout, listed, matrix_of, read_lines, require_memory

GENES = "Gene Expression"


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    """`path` is the folder, or its matrix. GEO puts a sample's name before all three file names."""
    stem = f"{path}/" if path.is_dir() else str(path).rpartition("matrix.mtx")[0] or f"{path.parent}/"
    counts = _file(path, stem, "matrix.mtx") if path.is_dir() else path
    files = counts, _file(path, stem, "barcodes.tsv"), _file(path, stem, "features.tsv", "genes.tsv")
    features, cells, entries, _, field, _ = scipy.io.mminfo(counts)
    require_memory(path, max(features * cells, entries))
    described = np.array([(*row, "", "")[:3] for row in _rows(files[2], features)], object)
    # Antibodies and guides are other assays, whose counts would distort each cell's depth.
    kinds = described[:, 2]
    kept = kinds == (GENES if GENES in kinds else kinds[0])
    others = listed(sorted(set(kinds[~kept])))
    note = f"Left out, as not {kinds[kept][0]}: {(~kept).sum():,} features of the type {others}."
    values = scipy.io.mmread(counts, spmatrix=False)
    return replace(
        matrix_of((values if kept.all() else scipy.sparse.csr_array(values)[kept]).T, str(path)),
        row_ids=[row[0] for row in _rows(files[1], cells)],
        column_ids=described[kept, 0].tolist(),
        column_annotations={"symbol": described[kept, 1]} if described[:, 1].any() else {},
        notes=() if kept.all() else (note,),
        files=files,
        assay="counts" if field == "integer" else None,
        local_ids=True,
    )


def _file(path: Path, stem: str, *names: str) -> Path:
    for file in (Path(f"{stem}{name}{packed}") for name in names for packed in (".gz", "")):
        if file.is_file():
            return file
    raise InputError(
        f"{path}: there is no {stem}{names[0]}. Name a matrix file, or a folder with Cell Ranger's "
        "matrix.mtx, barcodes.tsv and features.tsv."
    )


def _rows(path: Path, count: int) -> list[list[str]]:
    rows = [line.strip().split("\t") for _, line in islice(read_lines(path), count + 10) if line.strip()]
    if len(rows) != count:
        raise InputError(f"{path}: the matrix needs {count:,} lines here. Is it from the same run?")
    return rows
