"""GEO series matrix files, whose sample characteristics become the sample sheet."""

import csv
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

from widefold import InputError, LabelledMatrix, Sheet, read_text_matrix
from widefold_plugins.readers.text import lines_of

TABLE_BEGINS, TABLE_ENDS = "!series_matrix_table_begin", "!series_matrix_table_end"
MOST_LINES_ABOVE_TABLE = 10_000


def read_matrix(path: Path) -> LabelledMatrix:
    lines, described = enumerate(lines_of(path), start=1), []
    for number, line in islice(lines, MOST_LINES_ABOVE_TABLE):  # noqa: B007
        if line.startswith(TABLE_BEGINS):
            break
        if line.startswith("!Sample_"):
            described.append(next(csv.reader([line.removeprefix("!Sample_")], delimiter="\t")))
    else:
        raise _cut_short(path, TABLE_BEGINS)
    if any(line.startswith(TABLE_ENDS) for _, line in islice(lines, 2)):
        raise InputError(
            f"{path}: the table at line {number} has no rows, as is usual for RNA-seq series in GEO. "
            "Use the counts among the series' supplementary files as the matrix."
        )
    matrix = read_text_matrix(path, skipped_lines=number).transposed()
    # A packed file that is cut short fails its own checksum.
    if path.suffix != ".gz" and not any(line.startswith(TABLE_ENDS) for _, line in lines):
        raise _cut_short(path, TABLE_ENDS)
    return replace(matrix, oriented=True, sheet=_sheet(str(path), described, matrix.row_ids))


def _cut_short(path: Path, line: str) -> InputError:
    return InputError(f"{path}: has no line {line}, so it is cut short. Download it again.")


def _sheet(source: str, described: list[list[str]], samples: list[str]) -> Sheet:
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for field, *cells in described:
        for sample, cell in enumerate(cells):
            # Samples list their characteristics in any order, so one line can mix several.
            key, colon, value = cell.partition(":") if field.startswith("characteristics") else ("", "", "")
            name = key.strip() + ("_ch2" if field.endswith("_ch2") else "") if colon else field
            if cell:
                earlier, text = columns[name].get(sample), value.strip() if colon else cell
                columns[name][sample] = text if earlier in (None, text) else f"{earlier}; {text}"
    place = {name: at for at, name in columns["geo_accession"].items()}
    rows = [place.get(name, -1) for name in samples]
    return Sheet.of(source, ((name, [cells.get(row) for row in rows]) for name, cells in columns.items()))
