"""Merges several matrices on the features that all of them have."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from widefold.data.recognition import assay_of
from widefold.data.variants import pairing
from widefold.errors import InputError, listed
from widefold.numerics.arrays import Matrix, as_names
from widefold.samples.sheet import Sheet
from widefold.study.join import join
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.study.sheets import of_library
from widefold.workflow.reading import FILE_COLUMN


def file_name(source: str) -> str:
    """site-a, for data/site-a.tsv.gz."""
    return Path(re.sub(r"\.gz$", "", source)).stem


def with_file_column(sheet: Sheet, name: str) -> Sheet:
    return replace(sheet, columns={FILE_COLUMN: as_names([name] * sheet.length)} | sheet.columns)


def _file_names(matrices: Sequence[LabelledMatrix]) -> list[str]:
    """Their own names, or else those of the nearest folders that tell them apart."""
    sources = [matrix.source for matrix in matrices]
    folders = zip(*(reversed(Path(source).parent.parts) for source in sources), strict=False)
    namings = (list(map(file_name, sources)), *map(list, folders))
    return next((names for names in namings if len(set(names)) == len(names)), sources)


def joined_parts(matrices: list[LabelledMatrix], sheet: Sheet | None) -> list[tuple[LabelledMatrix, Sheet]]:
    """Each matrix with its annotations. Where libraries share barcodes, a sample is LIBRARY_BARCODE."""
    if not all(matrix.local_ids for matrix in matrices):
        return [join(matrix, sheet) for matrix in matrices]
    names, barcodes = _file_names(matrices), [name for matrix in matrices for name in matrix.row_ids]
    shared, parts = len(set(barcodes)) < len(barcodes), []
    for name, matrix in zip(names, matrices, strict=True):
        full = {barcode: (f"{name}_{barcode}",) for barcode in matrix.row_ids}
        rows = sheet and of_library(sheet, name, names, matrix.row_ids)
        matrix, annotations = join(replace(matrix, aliases=full), rows)
        # A sheet of bare barcodes cannot say whose a shared one is, so that stays a repeated id.
        if shared and (sheet is None or rows is not sheet):
            matrix = replace(matrix, row_ids=[full.get(sample, (sample,))[0] for sample in matrix.row_ids])
        parts.append((matrix, annotations))
    return parts


def merge(parts: Sequence[tuple[LabelledMatrix, Sheet]]) -> tuple[LabelledMatrix, Sheet]:
    """Each part has samples in rows, and their annotations. A new column says which file a sample is from."""
    matrices, sheets = zip(*parts, strict=True)
    first, names, features = matrices[0], _file_names(matrices), _common_features(matrices)
    source = " + ".join(matrix.source for matrix in matrices)
    samples = [name for matrix in matrices for name in matrix.row_ids]
    require_memory(source, len(samples) * len(features))
    values, doubtful = _stacked_values(matrices, features)
    notes = [note for matrix in matrices for note in matrix.notes]
    notes += _notes(matrices, names, len(features) - len(doubtful))
    if doubtful:
        lost = listed([features[column] for column in sorted(doubtful)])
        notes.append(f"Dropped, since the files' alleles differ or their strand cannot be told: {lost}.")
    in_first = _columns_of(first, features)
    merged = LabelledMatrix(
        source,
        values,
        samples,
        features,
        oriented=True,
        notes=tuple(notes),
        column_annotations={name: cells[in_first] for name, cells in first.column_annotations.items()},
        assay=first.assay if all(matrix.assay == first.assay for matrix in matrices) else None,
        layout=first.layout if all(matrix.layout == first.layout for matrix in matrices) else None,
        choices=first.choices if all(matrix.choices == first.choices for matrix in matrices) else (),
    )
    passed_over = tuple(dict.fromkeys(name for matrix in matrices for name in matrix.passed_over))
    sheet = _stacked_sheets(list(map(with_file_column, sheets, names)))
    return replace(merged.without_columns(doubtful), passed_over=passed_over), sheet


def _stacked_sheets(sheets: list[Sheet]) -> Sheet:
    columns = {
        name: np.concatenate([sheet.columns.get(name, as_names([""] * sheet.length)) for sheet in sheets])
        for name in dict.fromkeys(name for sheet in sheets for name in sheet.columns)
    }
    return replace(sheets[0], columns=columns)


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


def _columns_of(matrix: LabelledMatrix, features: list[str]) -> list[int]:
    column_of = {name: column for column, name in enumerate(matrix.column_ids)}
    return list(range(len(features))) if matrix.column_ids == features else [column_of[f] for f in features]


def _stacked_values(matrices: Sequence[LabelledMatrix], features: list[str]) -> tuple[Matrix, set[int]]:
    """With genotypes that count the first file's alleles; and the columns that cannot be made to."""
    blocks, doubtful = [], set[int]()
    for matrix in matrices:
        columns = _columns_of(matrix, features)
        found = pairing([matrix.column_ids[column] for column in columns], features, len(matrix.values))
        blocks.append(values := matrix.values[:, columns])
        values[:, found.turned] = 2 - values[:, found.turned]
        doubtful.update(np.flatnonzero(found.unsettled | found.foreign).tolist())
    return np.concatenate(blocks), doubtful


def _notes(matrices: Sequence[LabelledMatrix], names: list[str], common: int) -> list[str]:
    named = list(zip(names, matrices, strict=True))
    dropped = ", ".join(f"{len(matrix.column_ids) - common:,} from {name}" for name, matrix in named)
    notes = [f"The matrices are merged on {common:,} common features. Features dropped: {dropped}."]
    scales = {name: assay_of(matrix.values).name.partition("-")[0] for name, matrix in named}
    if len(set(scales.values())) > 1:
        found = ", ".join(f"{scale} in {name}" for name, scale in scales.items())
        notes.append(f"The files seem to be on different scales ({found}), which no batch step corrects.")
    return notes
