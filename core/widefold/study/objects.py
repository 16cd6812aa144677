"""Matrices and sample sheets that are Python objects: arrays, data frames, AnnData and dictionaries."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Matrix, Vector
from widefold.samples.sheet import INDEX, MISSING, Sheet, as_text
from widefold.study.columns import ID_NAME, AbsentColumnError, are_row_numbers, column_at, measured_columns
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix, Positions, RowNumbers
from widefold.study.tidying import is_annotation
from widefold.workflow.reading import Layout, advice


def matrix_of(given: Any, source: str = "the matrix", layout: Layout | None = None) -> LabelledMatrix:
    """A dense or sparse array with samples in rows, a data frame in either orientation, or AnnData."""
    layout = layout or Layout()
    if hasattr(given, "obs_names"):
        return _from_anndata(given, source, layout.layer)
    if hasattr(given, "columns"):
        return _from_frame(_as_pandas(given), source, layout)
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
    orders = {as_text(name): levels for name, values in frame.items() if (levels := _order(values))}
    return replace(Sheet.of(source, columns), orders=orders)


def _order(column: Any) -> tuple[str, ...]:
    """A Categorical's levels, unless pandas or AnnData merely sorted them."""
    if column.dtype.name != "category":
        return ()
    levels = [as_text(level) for level in column.cat.categories]
    natural = sorted(levels, key=lambda level: re.sub(r"\d+", lambda digits: digits[0].zfill(20), level))
    return tuple(levels) if column.cat.ordered or levels not in (sorted(levels), natural) else ()


def _from_anndata(cells: Any, source: str, layer: str | None) -> LabelledMatrix:
    layers = ["X"] * (cells.X is not None) + [*cells.layers] + ["raw"] * (cells.raw is not None)
    require_layer(layer := layer or "X", layers, source)
    held = cells.raw if layer == "raw" and layer not in cells.layers else cells
    require_memory(source, math.prod(held.shape))
    values = cells.layers.get(layer, held.X)
    return replace(
        matrix_of(values[:] if cells.isbacked else values, source),
        row_ids=_ids(cells.obs_names),
        column_ids=_ids(held.var_names),
        sheet=sheet_of(cells.obs, source),
        column_annotations={str(n): _cells(v, source) for n, v in held.var.items() if v.dtype.kind == "O"},
        local_ids=True,
    )


def require_layer(layer: str, layers: list[str], source: str) -> None:
    if layer not in layers:
        remedy = (
            f"To read one of {listed(layers)}, {advice(layer=layers[0])}." if layers else "It has no values."
        )
        raise AbsentColumnError(f"{source}: it has no layer {layer!r}. {remedy}")


def _from_frame(frame: Any, source: str, layout: Layout) -> LabelledMatrix:
    frame, corner = _indexed_by_ids(frame, source, layout)
    rows, names = _ids(frame.index), _ids(frame.columns)
    measured = measured_columns(names, layout, source)
    if all(measured) and all(
        isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in set(frame.dtypes)
    ):
        return LabelledMatrix(source, _numbers(frame.to_numpy(), source), rows, names, corner=corner)
    require_memory(source, frame.size)
    values, annotations = np.empty(frame.shape, order="F"), {}
    for at, (_, column) in enumerate(frame.items()):
        if not measured[at] or (numbers := _measurements(column, source, layout)) is None:
            annotations[at] = _cells(column, source)
        else:
            values[:, at] = numbers
    matrix = LabelledMatrix(source, values, rows, names, corner=corner).without_columns(annotations.keys())
    return replace(matrix, passed_over=(), row_annotations={names[at]: v for at, v in annotations.items()})


def _indexed_by_ids(frame: Any, source: str, layout: Layout) -> tuple[Any, str]:
    """The frame, and the name of the column that became its index. An unnamed integer index yields to one."""
    names = [as_text(name) for name in frame.columns]
    if layout.id_column and layout.id_column != frame.index.name:
        at = column_at(names, "id_column", layout, source)
        if frame.index.name is not None and frame.index.name not in names:
            return _indexed_by_ids(frame.reset_index(), source, layout)
    elif _is_unnamed_integers(frame.index) and names:
        first = frame.iloc[:, 0]
        is_design = names[0] in (layout.skip_columns or ()) and not first.is_unique
        is_text = _is_numbered(frame.index) and first.dtype.kind not in "biuf" and not is_design
        named = [at for at, name in enumerate(names) if ID_NAME.fullmatch(name)]
        holds_ids = are_row_numbers(_ids(frame.index), names[0], first.to_numpy())
        if not (holds_ids or named or is_text):
            return frame, ""
        at = named[0] if named and not holds_ids else 0
    else:
        return frame, layout.id_column or ""
    rest = frame.iloc[:, np.delete(np.arange(len(names)), at)] if at else frame.iloc[:, 1:]
    return rest.set_axis(frame.iloc[:, at]), names[at]


def _measurements(column: Any, source: str, layout: Layout) -> Vector | None:
    """A column of a data frame as numbers, or None if it is an annotation."""
    import pandas as pd

    if column.dtype.kind in "mM" or column.dtype.name == "category":
        return None
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    words = column[np.isnan(numbers) & column.notna().to_numpy()].astype(str)
    codes = [word.casefold() for word in layout.missing_words]
    if (words := words[~words.isin(MISSING) & ~words.str.strip().str.casefold().isin(codes)]).empty:
        return numbers
    if is_annotation(str(column.name), int((~np.isnan(numbers)).sum()), len(words), words.nunique() > 1):
        return None
    raise InputError(
        f"{source}: row {str(words.index[0])!r}, column {str(column.name)!r}: {words.iloc[0]!r} is not a "
        f"number. Correct it. If it stands for a missing value, {advice(missing=[words.iloc[0]])}."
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


def _is_unnamed_integers(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _is_numbered(index: Any) -> bool:
    """Whether it is the index that pandas makes when it is given none."""
    return _is_unnamed_integers(index) and np.array_equal(index, np.arange(len(index)))


def _ids(index: Any) -> list[str]:
    if _is_numbered(index):
        return Positions(len(index))
    ids = [as_text(name) for name in index.tolist()]
    return RowNumbers(ids) if _is_unnamed_integers(index) else ids


def _cells(column: Any, source: str) -> Any:
    if np.ndim(column) != 1:
        raise InputError(f"{source}: each column must be a sequence with one value for each sample.")
    return np.where(column.isna(), None, column.astype(object)) if hasattr(column, "isna") else column
