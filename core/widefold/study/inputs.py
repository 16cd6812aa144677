"""Hands each input to the reader that knows it, applies the settings, and takes its fingerprint."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np

from widefold.errors import InputError, suggestion
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import Sheet
from widefold.study.columns import measured_columns
from widefold.study.delimited import read_text_matrix, read_text_sheet
from widefold.study.hooks import widefold_read_matrix, widefold_read_sheet
from widefold.study.long import pivoted
from widefold.study.matrix import LabelledMatrix
from widefold.study.objects import matrix_of, sheet_of
from widefold.study.sample_files import files_in, matching, names_of, stacked
from widefold.study.sheets import joined_sheets
from widefold.workflow.reading import Layout, advice

BYTES_PER_READ = 2**20


def sources_of(given: object) -> Sequence[object]:
    """A list of files as it is, and anything else as a list of one."""
    is_list_of_files = isinstance(given, list | tuple) and given and isinstance(given[0], str | PathLike)
    return cast(Sequence[object], given) if is_list_of_files else [given]


def paths_of(given: object) -> list[Path]:
    return [Path(source) for source in sources_of(given) if isinstance(source, str | PathLike)]


def read_matrices(
    given: object, plugins: Plugins, layout: Layout, others: Collection[Path] = ()
) -> list[LabelledMatrix]:
    """One for each file, or one for all if each holds one sample. `others` are files that are no matrix."""
    if not (paths := paths_of(given)):
        return [read_matrix(given, plugins, layout)]
    others = {path.resolve() for path in others}
    files = [
        file for path in paths for file in matching(path) if file == path or file.resolve() not in others
    ]
    matrices = _read_files(files or paths, plugins, layout, others)
    if len(matrices) == 1 or not all(map(_is_one_sample, matrices)):
        return matrices
    source = str(paths[0]) + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
    return [stacked([matrix.by_samples() for matrix in matrices], source)]


def _read_files(
    files: list[Path], plugins: Plugins, layout: Layout, others: Collection[Path]
) -> list[LabelledMatrix]:
    matrices: list[LabelledMatrix] = []
    for file in files:
        if (matrix := _read_file(file, plugins, layout)) is None:
            matrices += _read_files(files_in(file, others), plugins, layout, others)
            continue
        matrix = _shaped(matrix, file, plugins, layout)
        if matrices and _is_one_sample(matrix) and matrix.column_ids == (ids := matrices[0].column_ids):
            # A thousand files need not hold a thousand copies of the ids.
            matrix = replace(matrix, column_ids=ids, column_annotations=matrices[0].column_annotations)
        matrices.append(replace(matrix, files=matrix.files or (file,)))
    return matrices


def _is_one_sample(matrix: LabelledMatrix) -> bool:
    return len(matrix.row_ids if matrix.oriented else matrix.column_ids) == 1 and not matrix.sheet


def read_matrix(source: object, plugins: Plugins, layout: Layout | None = None) -> LabelledMatrix:
    """One file or object, or the files of single samples."""
    layout = layout or Layout()
    if not paths_of(source):
        return _shaped(matrix_of(source, layout=layout), source, plugins, layout)
    first, *rest = read_matrices(source, plugins, layout)
    if rest:
        raise InputError(f"{first.source} and {rest[0].source} are separate matrices. Give one at a time.")
    return first


def _read_file(path: Path, plugins: Plugins, layout: Layout) -> LabelledMatrix | None:
    """None for a folder that no reader knows."""
    matrix = plugins.first(widefold_read_matrix, path=_existing(path), layout=layout)
    return matrix or (None if path.is_dir() else read_text_matrix(path, layout=layout))


def _shaped(matrix: LabelledMatrix, source: object, plugins: Plugins, layout: Layout) -> LabelledMatrix:
    """Applies the settings that hold whichever reader gave the matrix."""
    layout = matrix.layout or layout
    matrix = replace(matrix.checked(), layout=layout)
    if codes := layout.missing_numbers:
        matrix = replace(matrix, values=np.where(np.isin(matrix.values, codes), np.nan, matrix.values))
    if layout.sample_column:
        if not (layout.id_column and layout.value_column) or matrix.oriented:
            remedy = advice(
                id_column=layout.id_column or "COLUMN", value_column=layout.value_column or "COLUMN"
            )
            raise InputError(f"{matrix.source}: to read it as a long table, {remedy}.")
        # Only an id column keeps its spelling, such as 007, so the samples' ids take a second reading.
        again = layout.changed(id_column=layout.sample_column)
        read = _read_file(source, plugins, again) if isinstance(source, Path) else None
        matrix = pivoted(matrix, read or matrix_of(source, layout=again))
    elif layout.value_column and not matrix.oriented and isinstance(source, Path):
        name, *aliases = names_of(str(source))
        return replace(matrix.by_samples(), row_ids=[name], aliases={name: tuple(aliases)})
    return _by_pattern(matrix.by_samples(), layout) if layout.columns else matrix


def _by_pattern(matrix: LabelledMatrix, layout: Layout) -> LabelledMatrix:
    measured = measured_columns(matrix.row_ids, Layout(columns=layout.columns), matrix.source)
    kept = matrix.without_rows({row for row, is_sample in enumerate(measured) if not is_sample})
    ids = [layout.sample_in(name) or name for name in kept.row_ids]
    aliases = {name: (written,) for name, written in zip(ids, kept.row_ids, strict=True)}
    return replace(kept, row_ids=ids, aliases=aliases, passed_over=matrix.passed_over)


def read_sheet(source: object, plugins: Plugins, columns: Collection[str] = ()) -> Sheet:
    """A file, a list of files to be joined, or an object. `columns` are those that will be asked for."""
    sheets = [
        plugins.first(widefold_read_sheet, path=path, columns=columns) or read_text_sheet(path, columns)
        for path in map(_existing, paths_of(source))
    ]
    return reduce(joined_sheets, sheets) if sheets else sheet_of(source)


def _existing(path: Path) -> Path:
    try:
        if path.is_file() or path.is_dir():
            return path
        if path.exists():
            raise InputError(f"{path}: is not a regular file. Save it as one, so that it can be read twice.")
    except OSError as error:
        raise InputError(f"{path}: cannot be opened: {error.strerror}. Check the path.") from None
    hint = suggestion(path.name, (file.name for file in path.parent.glob("*"))) or " Check the path."
    raise InputError(f"{path}: cannot be opened: there is no such file.{hint}")


def fingerprint(source: object, read: LabelledMatrix | Sheet) -> dict[str, str]:
    """The path and SHA-256 of a file, or the type of an object and the SHA-256 of what was read from it."""
    digest = hashlib.sha256()
    if paths := paths_of(source):
        for path in (isinstance(read, LabelledMatrix) and read.files) or paths:
            with path.open("rb") as file:
                while block := file.read(BYTES_PER_READ):
                    digest.update(block)
        return {"path": " + ".join(map(str, paths)), "sha256": digest.hexdigest()}
    if isinstance(read, LabelledMatrix):
        digest.update(json.dumps([read.row_ids, read.column_ids]).encode())
        for row in read.values:
            digest.update(np.ascontiguousarray(row).data)
    if sheet := read if isinstance(read, Sheet) else read.sheet:
        digest.update(json.dumps({name: values.tolist() for name, values in sheet.columns.items()}).encode())
    return {"path": f"<{type(source).__name__} in memory>", "sha256": digest.hexdigest()}
