"""Merges several matrices on the features that all of them have."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from widefold.data.profile import scale_of
from widefold.data.variants import count_alike
from widefold.errors import InputError, listed
from widefold.numerics.arrays import as_names
from widefold.samples.sheet import Sheet
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.workflow.reading import FILE_COLUMN


def file_name(source: str) -> str:
    """site-a, for data/site-a.tsv.gz."""
    return Path(re.sub(r"\.gz$", "", source)).stem


def with_file_column(sheet: Sheet, name: str) -> Sheet:
    return Sheet(sheet.source, {FILE_COLUMN: as_names([name] * sheet.length)} | sheet.columns)


def merge(parts: Sequence[tuple[LabelledMatrix, Sheet]]) -> tuple[LabelledMatrix, Sheet]:
    """Each part has samples in rows, and their annotations. A new column says which file a sample is from."""
    matrices, sheets = zip(*parts, strict=True)
    source, features = " + ".join(matrix.source for matrix in matrices), _common_features(matrices)
    samples = [name for matrix in matrices for name in matrix.row_ids]
    require_memory(source, len(samples) * len(features))
    values = np.concatenate([_values_of(matrix, features) for matrix in matrices])
    names = [file_name(matrix.source) for matrix in matrices]
    names = names if len(set(names)) == len(names) else [matrix.source for matrix in matrices]
    sheets = tuple(map(with_file_column, sheets, names))
    columns = {
        name: np.concatenate([sheet.columns.get(name, as_names([""] * sheet.length)) for sheet in sheets])
        for name in dict.fromkeys(name for sheet in sheets for name in sheet.columns)
    }
    passed_over = tuple(dict.fromkeys(name for matrix in matrices for name in matrix.passed_over))
    notes = (*(note for matrix in matrices for note in matrix.notes), *_notes(matrices, names, len(features)))
    merged = LabelledMatrix(source, values, samples, features, passed_over, oriented=True, notes=notes)
    return merged, Sheet(sheets[0].source, columns)


def _common_features(matrices: Sequence[LabelledMatrix]) -> list[str]:
    """Where the files differ, a repeated id cannot be paired up, and so is not common."""
    first = matrices[0].column_ids
    if all(matrix.column_ids == first for matrix in matrices):
        return first
    common = first
    for matrix in matrices:
        uses = Counter(matrix.column_ids)
        if not (common := [name for name in common if uses[name] == 1]):
            raise InputError(
                f"{matrix.source} shares no feature id with the files before it: it has "
                f"{listed(matrix.column_ids, 3)}, they have {listed(first, 3)}. Give all the same kind of id."
            )
    return common


def _values_of(matrix: LabelledMatrix, features: list[str]) -> np.ndarray:
    column_of = {name: column for column, name in enumerate(matrix.column_ids)}
    columns = range(len(features)) if matrix.column_ids == features else [column_of[f] for f in features]
    values = matrix.values[:, columns]
    count_alike(values, [matrix.column_ids[column] for column in columns], features, matrix.source)
    return values


def _notes(matrices: Sequence[LabelledMatrix], names: list[str], common: int) -> list[str]:
    named = list(zip(names, matrices, strict=True))
    dropped = ", ".join(f"{len(matrix.column_ids) - common:,} from {name}" for name, matrix in named)
    notes = [f"The matrices are merged on {common:,} common features. Features dropped: {dropped}."]
    scales = {name: scale_of(matrix.values) for name, matrix in named}
    if len(set(scales.values())) > 1:
        found = ", ".join(f"{scale} in {name}" for name, scale in scales.items())
        notes.append(f"The files seem to be on different scales ({found}), which no batch step corrects.")
    return notes
