"""Matrices and sample sheets that are Python objects: arrays, data frames, AnnData and dictionaries."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.errors import InputError
from widefold.numerics.arrays import Matrix, Vector
from widefold.samples.sheet import ID_COLUMN, INDEX, MISSING, Sheet, as_text
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix, Positions
from widefold.study.tidying import is_annotation

_IDS = re.compile(rf"{ID_COLUMN.pattern}|(feature|gene|probe|entrez)([ _.-]?id)?", re.IGNORECASE)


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
    require_memory(source, math.prod(cells.shape))
    return replace(
        matrix_of(cells.X[:] if cells.isbacked else cells.X, source),
        row_ids=_ids(cells.obs_names),
        column_ids=_ids(cells.var_names),
        sheet=sheet_of(cells.obs, source),
    )


def _from_frame(frame: Any, source: str) -> LabelledMatrix:
    if _is_numbered(frame.index) and frame.shape[1]:
        first = frame.iloc[:, 0]
        if first.dtype.kind not in "biuf" or _IDS.fullmatch(str(first.name)):
            frame = frame.iloc[:, 1:].set_axis(first)
    rows, names = _ids(frame.index), _ids(frame.columns)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return LabelledMatrix(source, _numbers(frame.to_numpy(), source), rows, names)
    require_memory(source, frame.size)
    values, annotations = np.empty(frame.shape, order="F"), set()
    for at, (_, column) in enumerate(frame.items()):
        if (numbers := _measurements(column, source)) is None:
            annotations.add(at)
        else:
            values[:, at] = numbers
    return LabelledMatrix(source, values, rows, names).without_columns(annotations)


def _measurements(column: Any, source: str) -> Vector | None:
    """A column of a data frame as numbers, or None if it is an annotation."""
    import pandas as pd

    if column.dtype.kind in "mM" or column.dtype.name == "category":
        return None
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    words = column[np.isnan(numbers) & column.notna().to_numpy()].astype(str)
    if (words := words[~words.isin(MISSING)]).empty:
        return numbers
    if is_annotation(str(column.name), int((~np.isnan(numbers)).sum()), len(words), words.nunique() > 1):
        return None
    raise InputError(
        f"{source}: row {str(words.index[0])!r}, column {str(column.name)!r}: {words.iloc[0]!r} is not a "
        "number. Correct it, or mark it as missing."
    )


def _numbers(array: Any, source: str) -> Matrix:
    is_sparse = hasattr(array, "toarray")
    require_memory(source, math.prod(getattr(array, "shape", ())))
    try:
        array = array.astype(np.float64).toarray() if is_sparse else np.asanyarray(array)
        values = np.ma.filled(array.astype(np.float64, copy=False), np.nan)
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
