"""Parquet tables, in either orientation. The ids are the stored index, or else the first column."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from pyarrow.parquet import ParquetFile

from widefold import LabelledMatrix, Sheet, matrix_of, require_memory, sheet_of


def read_matrix(path: Path) -> LabelledMatrix:
    return matrix_of(_frame(path), str(path))


def read_sheet(path: Path, columns: Collection[str]) -> Sheet:
    return sheet_of(_frame(path), str(path))


def _frame(path: Path) -> Any:
    with ParquetFile(path) as file:
        require_memory(path, file.metadata.num_rows * file.metadata.num_columns)
        return file.read().to_pandas()
