"""The output of featureCounts."""

from dataclasses import replace
from pathlib import Path

from widefold import InputError, LabelledMatrix, read_text_matrix

ANNOTATIONS = frozenset({"Chr", "Start", "End", "Strand", "Length"})


def read_matrix(path: Path) -> LabelledMatrix:
    matrix = read_text_matrix(path)
    if matrix.corner == "Status":
        if "Assigned" in matrix.row_ids:
            raise InputError(
                f"{path}: is featureCounts' summary of how reads were assigned, not the counts. "
                "Use the file without .summary in its name."
            )
        return matrix
    matrix = matrix.without_columns({at for at, name in enumerate(matrix.column_ids) if name in ANNOTATIONS})
    passed_over = tuple(name for name in matrix.passed_over if name not in ANNOTATIONS)
    return replace(matrix.transposed(), oriented=True, passed_over=passed_over)
