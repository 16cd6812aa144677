"""Hands each input to the reader that knows it, and takes its fingerprint."""

import hashlib
import json
from os import PathLike
from pathlib import Path

import numpy as np

from widefold.plugins import Plugins
from widefold.study.matrix import LabelledMatrix
from widefold.study.memory import matrix_of, sheet_of
from widefold.study.sheet import Sheet


def read_matrix(source: object, plugins: Plugins) -> LabelledMatrix:
    if not isinstance(source, str | PathLike):
        return matrix_of(source).checked()
    path = Path(source)
    return (plugins.first("widefold_read_matrix", path=path) or LabelledMatrix.read(path)).checked()


def read_sheet(source: object, plugins: Plugins) -> Sheet:
    if not isinstance(source, str | PathLike):
        return sheet_of(source)
    path = Path(source)
    return plugins.first("widefold_read_sheet", path=path) or Sheet.read(path)


def fingerprint(source: object, read: LabelledMatrix | Sheet) -> dict[str, str]:
    """The path and SHA-256 of a file, or the type of an object and the SHA-256 of what was read from it."""
    if isinstance(source, str | PathLike):
        with Path(source).open("rb") as file:
            return {"path": str(source), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    digest = hashlib.sha256()
    if isinstance(read, LabelledMatrix):
        digest.update(json.dumps([read.row_ids, read.column_ids]).encode())
        for row in read.values:
            digest.update(np.ascontiguousarray(row).data)
    if sheet := read if isinstance(read, Sheet) else read.sheet:
        digest.update(json.dumps({name: values.tolist() for name, values in sheet.columns.items()}).encode())
    return {"path": f"<{type(source).__name__} in memory>", "sha256": digest.hexdigest()}
