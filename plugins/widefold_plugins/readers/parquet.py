"""Parquet tables, in either orientation. The ids are found as in a data frame."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from pyarrow.parquet import ParquetFile

from widefold import LabelledMatrix, Layout, Sheet, matrix_of, require_memory, sheet_of
from widefold_plugins.readers.table import Table
from widefold_plugins.readers.tools import read_known


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    frame, source = _frame(path), str(path)
    table = Table(
        source, list(map(str, frame.columns)), [], layout, lambda full: matrix_of(frame, source, full)
    )
    return read_known(table) or table.read()


def read_sheet(path: Path, columns: Collection[str]) -> Sheet:
    return sheet_of(_frame(path), str(path))


def _frame(path: Path) -> Any:
    with ParquetFile(path) as file:
        require_memory(path, file.metadata.num_rows * file.metadata.num_columns)
        return file.read().to_pandas()
