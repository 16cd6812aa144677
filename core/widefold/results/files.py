"""Tables and matrices as files that never appear half-written."""

import csv
import gzip
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from numpy.typing import NDArray

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import Table

# What a spreadsheet would run. Signs alone (+/+, -/- mice) and a number with its unit (-5 min) are harmless.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![-+/]*$|[\d.]+$|/[+-][\w /+-]*$|[\d.]+[ ]?[^\W\d][\w ]*$)")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written: {error.strerror}. Make room, or choose another --out."
        ) from None


def write_table(table: Table, path: Path) -> None:
    with whole_file(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_as_text, table))
        writer.writerows(zip(*map(_cells, table.values()), strict=True))


def write_matrix(data: Data, path: Path) -> None:
    """Gzipped and tab-separated, with features in rows."""
    with (
        whole_file(path) as file,
        gzip.open(file, "wt", compresslevel=1, encoding="utf-8", newline="") as text,
    ):
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerow(["feature", *map(_as_text, data.samples)])
        writer.writerows(
            [_as_text(name), *_cells(row)] for name, row in zip(data.features, data.x.T, strict=True)
        )


def _cells(column: NDArray[Any]) -> list[Any]:
    values = column.tolist()
    match column.dtype.kind:
        case "b":
            return ["true" if value else "false" for value in values]
        case "f":
            return ["" if math.isnan(value) else value for value in values]
        case "O" | "U":
            return [_as_text(value) if isinstance(value, str) else value for value in values]
    return values


def _as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
