"""Matrices and sample sheets that are Python objects: arrays, data frames, AnnData and dictionaries."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.arrays import Matrix
from widefold.errors import InputError
from widefold.study.matrix import LabelledMatrix, Positions
from widefold.study.sheet import INDEX, Sheet, as_text


def matrix_of(given: Any, source: str = "the matrix") -> LabelledMatrix:
    """A dense or sparse array with samples in rows, a data frame in either orientation, or AnnData."""
    if hasattr(given, "obs_names"):
        return _from_anndata(given, source)
    if hasattr(given, "columns"):
        return _from_frame(_as_pandas(given), source)
    values = _numbers(given, source)
    return LabelledMatrix(source, values, Positions(len(values)), Positions(values.shape[1]), oriented=True)


def sheet_of(given: Any, source: str = "the sample sheet") -> Sheet:
    """A data frame, or a dictionary of columns."""
    if isinstance(given, Mapping):
        return Sheet.of(source, ((name, _cells(values, source)) for name, values in given.items()))
    if not hasattr(given, "columns"):
        raise InputError(
            f"{source} is of type {type(given).__name__}. Give a file, a data frame, or a dictionary "
            'of columns such as {"class": labels}.'
        )
    frame = _as_pandas(given)
    columns = [(name, _cells(values, source)) for name, values in frame.items()]
    if not _is_numbered(frame.index):
        name = INDEX if frame.index.name in (None, *frame.columns) else frame.index.name
        columns.insert(0, (name, _cells(frame.index, source)))
    return Sheet.of(source, columns)


def _from_anndata(cells: Any, source: str) -> LabelledMatrix:
    if cells.X is None:
        raise InputError(f"{source}: X is empty. Put the layer to analyse in X.")
    return replace(
        matrix_of(cells.to_memory().X if cells.isbacked else cells.X, source),
        row_ids=_ids(cells.obs_names),
        column_ids=_ids(cells.var_names),
        sheet=sheet_of(cells.obs, source),
    )


def _from_frame(frame: Any, source: str) -> LabelledMatrix:
    is_number = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    if _is_numbered(frame.index) and is_number.size and not is_number[0]:
        frame, is_number = frame.iloc[:, 1:].set_axis(frame.iloc[:, 0]), is_number[1:]
    text_columns = tuple(map(as_text, frame.columns[~is_number]))
    frame = frame.loc[:, is_number] if text_columns else frame
    is_plain = all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes))
    values = _numbers(frame.to_numpy() if is_plain else frame.to_numpy(np.float64, na_value=np.nan), source)
    return LabelledMatrix(source, values, _ids(frame.index), _ids(frame.columns), text_columns)


def _numbers(array: Any, source: str) -> Matrix:
    array = array.toarray() if hasattr(array, "toarray") else array
    try:
        values = np.ma.filled(np.asanyarray(array).astype(np.float64, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: holds more than numbers ({error}). Give an array of numbers.") from None
    if values.ndim != 2:
        raise InputError(f"{source}: has shape {values.shape}. Give two dimensions: samples by features.")
    return np.asarray(values)


def _as_pandas(frame: Any) -> Any:
    return frame.to_pandas() if hasattr(frame, "to_pandas") else frame


def _is_numbered(index: Any) -> bool:
    """Whether it is the index that pandas makes when it is given none."""
    return index.name is None and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))


def _ids(index: Any) -> list[str]:
    return Positions(len(index)) if _is_numbered(index) else [as_text(name) for name in index.tolist()]


def _cells(column: Any, source: str) -> Any:
    if np.ndim(column) != 1:
        raise InputError(f"{source}: each column must be a sequence with one value for each sample.")
    return np.where(column.isna(), None, column.astype(object)) if hasattr(column, "isna") else column
