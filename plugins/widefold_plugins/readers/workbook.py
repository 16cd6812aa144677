"""Spreadsheets. A worksheet is passed to the reader of text, so titles and ids follow the same rules."""

import csv
import re
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook

from widefold import InputError, LabelledMatrix, Layout, Sheet, read_text_sheet, require_memory
from widefold_plugins.readers.table import Table
from widefold_plugins.readers.tools import read_known

# In units of the 8 bytes that a number takes in a matrix.
MEMORY_PER_CELL = 8
HEADER_ROWS = 20
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    """The worksheet that is by far the largest."""
    largest, *others = sorted(_worksheets(path), key=_size, reverse=True)
    if others and 2 * _size(others[0]) > _size(largest):
        raise _ambiguous(path, largest, others[0], "the matrix")
    with _as_text(largest) as text:
        table = Table.of_text(text, layout, f"{path} [{largest.name}]" if others else str(path))
        return read_known(table) or table.read()


def read_sheet(path: Path, columns: Collection[str]) -> Sheet:
    """The worksheet that has the most of `columns`, or else the first."""
    wanted = {name.strip().casefold() for name in columns}

    def held(sheet: CalamineSheet) -> int:
        rows = ({str(cell).strip().casefold() for cell in row} for row in sheet.to_python(nrows=HEADER_ROWS))
        return max(len(wanted & row) for row in rows)

    best, *others = sorted(_worksheets(path), key=held, reverse=True)
    if others and held(others[0]) == held(best) > 0:
        raise _ambiguous(path, best, others[0], "the sample sheet")
    with _as_text(best) as text:
        return read_text_sheet(text, columns, source=f"{path} [{best.name}]" if others else str(path))


def _worksheets(path: Path) -> list[CalamineSheet]:
    """Those that are visible and not empty."""
    if zipfile.is_zipfile(path):
        _require_room(path)
    with CalamineWorkbook.from_path(path) as book:
        shown = [sheet.name for sheet in book.sheets_metadata if str(sheet.visible).endswith(".Visible")]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    if not (sheets := list(filter(_size, sheets))):
        raise InputError(f"{path}: every worksheet is empty. Is this the right file?")
    return sheets


def _require_room(path: Path) -> None:
    """The library holds every cell up to the last that is used, empty or not."""
    with zipfile.ZipFile(path) as archive:
        require_memory(path, sum(member.file_size for member in archive.infolist()) // 8)
        for name in archive.namelist():
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last:
                width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last[1])))
                source = f"{path}, with cells up to {(last[1] + last[2]).decode()}"
                require_memory(source, width * int(last[2]) * MEMORY_PER_CELL)


def _size(sheet: CalamineSheet) -> int:
    return sheet.height * sheet.width


def _ambiguous(path: Path, one: CalamineSheet, other: CalamineSheet, role: str) -> InputError:
    return InputError(
        f"{path}: either of the worksheets {one.name!r} and {other.name!r} could be {role}. "
        "Save the right one as a file of its own, or hide the other."
    )


@contextmanager
def _as_text(sheet: CalamineSheet) -> Iterator[Path]:
    """A file whose lines and columns are numbered as the worksheet's."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "worksheet.tsv")).open("w", encoding="utf-8", newline="") as file:
            rows = sheet.to_python(skip_empty_area=False)
            csv.writer(file, delimiter="\t").writerows(map(_cell, row) for row in rows)
        yield path


def _cell(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else " ".join(str(value).splitlines())
