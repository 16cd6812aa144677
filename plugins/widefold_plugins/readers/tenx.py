"""Cell Ranger's Matrix Market files: matrix.mtx, barcodes.tsv, and features.tsv or genes.tsv."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import scipy.io

from widefold import InputError, LabelledMatrix, matrix_of, require_memory
from widefold_plugins.readers.text import lines_of


def read_matrix(path: Path) -> LabelledMatrix:
    """`path` is the folder, or its matrix. GEO puts a sample's name before all three file names."""
    stem = f"{path}/" if path.is_dir() else str(path).rpartition("matrix.mtx")[0] or f"{path.parent}/"
    counts = _file(path, stem, "matrix.mtx") if path.is_dir() else path
    files = counts, _file(path, stem, "barcodes.tsv"), _file(path, stem, "features.tsv", "genes.tsv")
    features, cells, entries = scipy.io.mminfo(counts)[:3]
    require_memory(path, max(features * cells, entries))
    return replace(
        matrix_of(scipy.io.mmread(counts, spmatrix=False).T, str(path)),
        row_ids=_ids(files[1], cells),
        column_ids=_ids(files[2], features),
        files=files,
    )


def _file(path: Path, stem: str, *names: str) -> Path:
    for file in (Path(f"{stem}{name}{packed}") for name in names for packed in (".gz", "")):
        if file.is_file():
            return file
    raise InputError(
        f"{path}: there is no {stem}{names[0]}. Name a matrix file, or a folder with Cell Ranger's "
        "matrix.mtx, barcodes.tsv and features.tsv."
    )


def _ids(path: Path, count: int) -> list[str]:
    ids = [line.partition("\t")[0].strip() for line in islice(lines_of(path), count + 10) if line.strip()]
    if len(ids) != count:
        raise InputError(f"{path}: the matrix needs {count:,} lines here. Is it from the same run?")
    return ids
