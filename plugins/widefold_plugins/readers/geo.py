"""GEO series matrix files, whose sample characteristics become the sample sheet."""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from widefold import InputError, LabelledMatrix, Layout, Sheet, read_lines, read_text_matrix

TABLE_BEGINS, TABLE_ENDS = "!series_matrix_table_begin", "!series_matrix_table_end"


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    lines, described = read_lines(path, ("!Sample_", TABLE_BEGINS, TABLE_ENDS)), []
    for number, line in lines:  # noqa: B007
        if line.lstrip('"').startswith(TABLE_BEGINS):
            break
        field, *cells = next(csv.reader([line], delimiter="\t"))
        described.append([field.removeprefix("!Sample_"), *cells])
    else:
        raise _cut_short(path, TABLE_BEGINS)
    end, _ = next(lines, (0, ""))
    if not end:
        raise _cut_short(path, TABLE_ENDS)
    if end <= number + 2:
        raise InputError(
            f"{path}: the table at line {number} has no rows, as is usual for RNA-seq series in GEO. "
            "Use the counts among the series' supplementary files as the matrix."
        )
    matrix = read_text_matrix(path, None, number, layout).by_samples()
    return replace(matrix, sheet=_sheet(str(path), described, matrix.row_ids))


def _cut_short(path: Path, line: str) -> InputError:
    return InputError(f"{path}: has no line {line}, so it is cut short. Download it again.")


def _sheet(source: str, described: list[list[str]], samples: list[str]) -> Sheet:
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    characteristics: dict[str, dict[int, str]] = defaultdict(dict)
    for field, *cells in described:
        for sample, cell in enumerate(cells):
            # Samples list their characteristics in any order, so one line can mix several.
            key, colon, value = cell.partition(":") if field.startswith("characteristics") else ("", "", "")
            if cell:
                name = key.strip() + ("_ch2" if field.endswith("_ch2") else "")
                column, text = (characteristics[name], value.strip()) if colon else (fields[field], cell)
                column[sample] = text if column.get(sample, text) == text else f"{column[sample]}; {text}"
    place = {name: at for at, name in fields["geo_accession"].items()}
    rows = [place.get(name, -1) for name in samples]
    taken = {name.casefold().replace(" ", "_") for name in characteristics}
    columns = {
        f"!Sample_{name}" if name in taken else name: cells for name, cells in fields.items()
    } | characteristics
    return Sheet.of(source, ((name, [cells.get(row) for row in rows]) for name, cells in columns.items()))
