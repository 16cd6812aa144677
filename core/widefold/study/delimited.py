"""Matrices, sample sheets and plain lines in text, which the Rust core unpacks and parses."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from widefold import _core
from widefold.errors import InputError
from widefold.numerics.arrays import Names, Vector
from widefold.samples.sheet import Sheet
from widefold.study.columns import are_row_numbers, column_at, measured_columns
from widefold.study.limits import memory_budget, too_large
from widefold.study.matrix import LabelledMatrix, RowNumbers
from widefold.study.tidying import is_annotation
from widefold.workflow.reading import Layout, advice

MOST_TITLE_ROWS = 20
CELLS_PREVIEWED = 30
LONGEST_EXCERPT = 40


def read_text_matrix(
    path: Path,
    source: str | None = None,
    skipped_lines: int = 0,
    layout: Layout | None = None,
    lines_under_header: int = 0,
) -> LabelledMatrix:
    """The table after the first `skipped_lines`. `source` is what messages call it, if not `path`."""
    source, layout = source or str(path), layout or Layout()

    def numbers(id_column: int | None) -> "_core.Numbers":
        with _located(source):
            words = layout.missing_words
            return _core.read_numbers(
                path, skipped_lines, lines_under_header, id_column, words, memory_budget()
            )

    if layout.id_column:
        id_column = column_at(read_text_head(path, source, skipped_lines)[0], "id_column", layout, source)
        return _matrix(numbers(id_column), source, layout, ids_moved=True)
    if not (read := numbers(None))["corner"] and _begins_with_row_numbers(read):
        return _matrix(numbers(1), source, layout, ids_moved=True)
    return _matrix(read, source, layout, ids_moved=False)


def _begins_with_row_numbers(read: "_core.Numbers") -> bool:
    second = _cells(read["values"][:, 0], read["text_columns"].get(0))
    return are_row_numbers(read["row_ids"], read["column_ids"][0], second)


def _matrix(read: "_core.Numbers", source: str, layout: Layout, ids_moved: bool) -> LabelledMatrix:
    """`ids_moved` says that the ids are not the first column, which may then hold row numbers."""
    values, names, texts = read["values"], read["column_ids"], read["text_columns"]
    measured = measured_columns(names, layout, source)
    passed = {column for column, name in enumerate(names) if not name or not measured[column]}
    for column in sorted(texts.keys() - passed, key=lambda column: (texts[column]["line"], column)):
        text = texts[column]
        numbers = int((~np.isnan(values[:, column])).sum()) + text["odd_numbers"]
        varied = text["cells"] != f"{_first(text)}\0" * len(text["rows"])
        if layout.value_column or not is_annotation(names[column], numbers, text["words"], varied):
            on_line = [_first(other) for other in texts.values() if other["line"] == text["line"]]
            is_labels = len(on_line) == len(names) > 2 and len(set(on_line)) > 1 and all(measured)
            raise _not_a_number(source, names[column], text, whole_row=is_labels)
        passed.add(column)
    unnamed = [at for at in passed - texts.keys() if measured[at] and not (at == 0 and ids_moved)]
    if unnamed := [at for at in unnamed if not np.isnan(values[:, at]).all()]:
        raise InputError(
            f"{source}: column {min(unnamed) + 2} holds numbers but has no name. Name it, or remove it."
        )
    described = {names[at]: _cells(values[:, at], texts.get(at)) for at in sorted(passed) if names[at]}
    ids = read["row_ids"]
    ids = RowNumbers(ids) if not read["corner"] and all(map(str.isdecimal, ids)) else ids
    matrix = LabelledMatrix(source, values, ids, names, corner=read["corner"])
    return replace(matrix.without_columns(passed), passed_over=(), row_annotations=described)


def _first(text: "_core.TextColumn") -> str:
    return text["cells"][: text["cells"].index("\0")]


def _cells(numbers: Vector, text: "_core.TextColumn | None") -> Names | Vector:
    """A column as it was written, but for the spelling of its numbers."""
    if text is None:
        return numbers.copy()
    cells = np.empty(len(numbers), object) if len(text["rows"]) == len(numbers) else numbers.astype(object)
    cells[text["rows"]] = text["cells"].split("\0")[:-1]
    return cells


def read_text_head(
    path: Path, source: str | None = None, skipped_lines: int = 0
) -> tuple[list[str], list[list[str]]]:
    """A table's header, and the first cells of its first rows."""
    with _located(source or str(path)):
        return _core.read_head(path, skipped_lines, CELLS_PREVIEWED)


def read_text_sheet(path: Path, columns: Collection[str] = (), source: str | None = None) -> Sheet:
    """`columns` are names that the header should hold, which tell it from a title as wide as the table."""
    source = source or str(path)
    with _located(source):
        header, rows = _core.read_table(path)
    rows, wanted = [header, *rows], {name.strip().casefold() for name in columns}
    held = [len(wanted.intersection(map(str.casefold, row))) for row in rows[:-1][:MOST_TITLE_ROWS]]
    rows = rows[int(np.argmax(held or [0])) :]
    return Sheet.of(source, ((name, cells) for name, *cells in zip(*rows, strict=True) if name or any(cells)))


def read_lines(path: Path, starts: tuple[str, ...] = ("",)) -> Iterator[tuple[int, str]]:
    """The lines that have one of these starts, each with its number and without its end."""
    wanted = tuple(start.encode() for start in starts)
    with _located(str(path)):
        for number, line in enumerate(_core.Lines(path), start=1):
            if line.lstrip(b'"').startswith(wanted):
                try:
                    yield number, line.decode()
                except UnicodeDecodeError:
                    raise InputError(f"{path}: line {number} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def _located(source: str) -> Iterator[None]:
    try:
        yield
    except _core.ReadError as error:
        raise InputError(f"{source}: {error}") from None
    except MemoryError as error:
        raise (too_large(source, *error.args) if error.args else error) from None


def _not_a_number(source: str, name: str, column: "_core.TextColumn", whole_row: bool) -> InputError:
    cell = _first(column)[:LONGEST_EXCERPT]
    remedy = f"Correct it. If it stands for a missing value, {advice(missing=[cell])}."
    if whole_row and column["words"]:
        remedy = "Nor is any other cell in that row: keep one header row, and put labels in the sample sheet."
    elif column["odd_numbers"] and not cell.lstrip("+-").isalpha():
        remedy = "Save the numbers with one kind of decimal mark, and no thousands separator, unit or symbol."
    return InputError(
        f"{source}: line {column['line']}, column {column['column']} ({name}): "
        f"{cell!r} is not a finite number. {remedy}"
    )
