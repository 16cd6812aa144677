"""Matrices and sample sheets in delimited text, which the Rust core parses."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from widefold import _core
from widefold.errors import InputError
from widefold.samples.sheet import Sheet
from widefold.study.limits import memory_budget, too_large
from widefold.study.matrix import LabelledMatrix
from widefold.study.tidying import is_annotation

MOST_TITLE_ROWS = 20


def read_text_matrix(path: Path, source: str | None = None, skipped_lines: int = 0) -> LabelledMatrix:
    """The table after the first `skipped_lines`. `source` is what messages call it, if not `path`."""
    source = source or str(path)
    with _located(source):
        read = _core.read_numbers(path, skipped_lines, memory_budget())
    values, names, texts = read["values"], read["column_ids"], read["text_columns"]
    passed = {column for column, name in enumerate(names) if not name}
    for column in sorted(texts, key=lambda column: (texts[column]["line"], column)):
        text = texts[column]
        numbers = int((~np.isnan(values[:, column])).sum()) + text["odd_numbers"]
        if not is_annotation(names[column], numbers, text["words"], text["varied"]):
            on_line = sum(other["line"] == text["line"] for other in texts.values())
            raise _not_a_number(source, names[column], text, whole_row=on_line == len(names) > 2)
        passed.add(column)
    if unnamed := [column for column in passed - texts.keys() if not np.isnan(values[:, column]).all()]:
        raise InputError(
            f"{source}: column {min(unnamed) + 2} holds numbers but has no name. Name it, or remove it."
        )
    matrix = LabelledMatrix(source, values, read["row_ids"], names, corner=read["corner"])
    return matrix.without_columns(passed)


def read_text_sheet(path: Path, columns: Collection[str] = (), source: str | None = None) -> Sheet:
    """`columns` are names that the header should hold, which tell it from a title as wide as the table."""
    source = source or str(path)
    with _located(source):
        header, rows = _core.read_table(path)
    rows, wanted = [header, *rows], {name.strip().casefold() for name in columns}
    held = [len(wanted.intersection(map(str.casefold, row))) for row in rows[:-1][:MOST_TITLE_ROWS]]
    rows = rows[int(np.argmax(held or [0])) :]
    return Sheet.of(source, ((name, cells) for name, *cells in zip(*rows, strict=True) if name or any(cells)))


@contextmanager
def _located(source: str) -> Iterator[None]:
    try:
        yield
    except _core.ReadError as error:
        raise InputError(f"{source}: {error}") from None
    except MemoryError as error:
        raise (too_large(source, *error.args) if error.args else error) from None


def _not_a_number(source: str, name: str, cell: "_core.TextColumn", whole_row: bool) -> InputError:
    remedy = "Correct it, or write NA for a missing value."
    if whole_row and cell["words"]:
        remedy = "Nor is any other cell in that row: keep one header row, and put labels in the sample sheet."
    elif cell["odd_numbers"] and not cell["text"].lstrip("+-").isalpha():
        remedy = "Save the numbers with one kind of decimal mark, and no thousands separator, unit or symbol."
    return InputError(
        f"{source}: line {cell['line']}, column {cell['column']} ({name}): "
        f"{cell['text']!r} is not a finite number. {remedy}"
    )
