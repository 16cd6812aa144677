"""GCT files, as GSEA, GenePattern and the Connectivity Map use them."""

import csv
from dataclasses import replace
from itertools import islice
from pathlib import Path

from widefold import InputError, LabelledMatrix, Layout, Sheet, read_lines, read_text_matrix

SIZE_LINE = 2
UNKNOWN = ("-666", "-666.0", "na")


def read_matrix(path: Path, layout: Layout) -> LabelledMatrix:
    lines = (line for _, line in read_lines(path))
    _, sizes = islice(lines, SIZE_LINE)
    features, samples, *annotations = map(int, sizes.replace('"', "").split())
    of_features, of_samples = annotations or (1, 0)
    header, *described = csv.reader(islice(lines, 1 + of_samples), delimiter="\t")
    skipped = (*header[1 : 1 + of_features], *(layout.skip_columns or ()))
    matrix = read_text_matrix(path, None, SIZE_LINE, layout.changed(skip_columns=skipped), of_samples)
    is_whole = not (layout.columns or layout.skip_columns)
    if len(matrix.row_ids) != features or (is_whole and len(matrix.column_ids) != samples):
        raise InputError(
            f"{path}: line {SIZE_LINE} announces {features:,} features by {samples:,} samples, but there are "
            f"{len(matrix.row_ids):,} by {len(matrix.column_ids):,}. Copy it again, or correct that line."
        )
    place = {name.strip(): at for at, name in enumerate(header)}
    columns = [(row[0], [_cell(row, place[name]) for name in matrix.column_ids]) for row in described]
    return replace(matrix.by_samples(), sheet=Sheet.of(str(path), columns) if columns else None)


def _cell(row: list[str], at: int) -> str:
    return "" if at >= len(row) or row[at] in UNKNOWN else row[at]
