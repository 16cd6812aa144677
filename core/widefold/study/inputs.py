"""Hands each input to the reader that knows it, and takes its fingerprint."""

import hashlib
import json
from collections.abc import Collection
from os import PathLike
from pathlib import Path

import numpy as np

from widefold.errors import InputError, suggestion
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import Sheet
from widefold.study.delimited import read_text_matrix, read_text_sheet
from widefold.study.hooks import widefold_read_matrix, widefold_read_sheet
from widefold.study.matrix import LabelledMatrix
from widefold.study.objects import matrix_of, sheet_of

BYTES_PER_READ = 2**20


def read_matrix(source: object, plugins: Plugins) -> LabelledMatrix:
    if not isinstance(source, str | PathLike):
        return matrix_of(source).checked()
    path = _existing(Path(source))
    return (plugins.first(widefold_read_matrix, path=path) or read_text_matrix(path)).checked()


def read_sheet(source: object, plugins: Plugins, columns: Collection[str] = ()) -> Sheet:
    """`columns` are those that the caller will ask for."""
    if not isinstance(source, str | PathLike):
        return sheet_of(source)
    path = _existing(Path(source))
    return plugins.first(widefold_read_sheet, path=path, columns=columns) or read_text_sheet(path, columns)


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
    if isinstance(source, str | PathLike):
        for path in (isinstance(read, LabelledMatrix) and read.files) or [Path(source)]:
            with path.open("rb") as file:
                while block := file.read(BYTES_PER_READ):
                    digest.update(block)
        return {"path": str(source), "sha256": digest.hexdigest()}
    if isinstance(read, LabelledMatrix):
        digest.update(json.dumps([read.row_ids, read.column_ids]).encode())
        for row in read.values:
            digest.update(np.ascontiguousarray(row).data)
    if sheet := read if isinstance(read, Sheet) else read.sheet:
        digest.update(json.dumps({name: values.tolist() for name, values in sheet.columns.items()}).encode())
    return {"path": f"<{type(source).__name__} in memory>", "sha256": digest.hexdigest()}
