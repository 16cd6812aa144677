"""GCT files, as GSEA and GenePattern use them."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from widefold import InputError, LabelledMatrix, read_text_matrix
from widefold_plugins.readers.text import lines_of

SIZE_LINE = 2


def read_matrix(path: Path) -> LabelledMatrix:
    *_, sizes, header = islice(lines_of(path), SIZE_LINE + 1)
    features, samples, *annotations = map(int, sizes.split())
    if any(annotations[1:]):
        raise InputError(
            f"{path}: line {SIZE_LINE} announces rows of sample annotations. Move them to a sample sheet, "
            "and save the rest as GCT 1.2 or as plain text."
        )
    described = {name.strip('" ') for name in header.split("\t")[1 : 1 + (annotations or [1])[0]]}
    matrix = read_text_matrix(path, skipped_lines=SIZE_LINE)
    matrix = matrix.without_columns({at for at, name in enumerate(matrix.column_ids) if name in described})
    if matrix.values.shape != (features, samples):
        raise InputError(
            f"{path}: line {SIZE_LINE} announces {features:,} features by {samples:,} samples, but there are "
            f"{len(matrix.row_ids):,} by {len(matrix.column_ids):,}. Copy it again, or correct that line."
        )
    return replace(matrix.transposed(), oriented=True, passed_over=())
