"""Matches features through an annotation, such as the gene symbol, where the ids are another platform's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names
from widefold.samples.sheet import MISSING, Sheet, plain_name
from widefold.study.annotations import annotations_of
from widefold.study.matrix import LabelledMatrix

Annotations = Mapping[str, Mapping[str, str]]
UNNAMED = MISSING | {"-", "--", "---"}
FEATURES_TRIED = 1000


def identifiers(annotations: Annotations, features: Sequence[str]) -> dict[str, dict[str, str]]:
    """These features' part of the annotations that could name them, as a chromosome could not."""

    def texts(column: Mapping[str, str], some: Iterable[str]) -> dict[str, str]:
        return {name: text for name in some if (text := column.get(name, "")) not in UNNAMED}

    tried = {name: texts(column, features[-FEATURES_TRIED:]) for name, column in annotations.items()}
    names = [name for name, found in tried.items() if len(set(found.values())) > len(found) / 4]
    return {name: texts(annotations[name], features) for name in names}


def matched(
    matrix: LabelledMatrix, table: Sheet | None, column: str | None, features: Names, trained: Annotations
) -> LabelledMatrix:
    """Under the ids of training. On a side that lacks the column, the ids are taken to be its values."""
    if column is None:
        raise InputError("--annotations needs --match, with the column to match the features by.")
    ours = _named(column, trained)
    keys = {
        name: key.casefold() for name, key in (ours or dict(zip(features, features, strict=True))).items()
    }
    known = {
        *keys.values(),
        *(cell.casefold() for cells in (table.columns.values() if table else ()) for cell in cells),
    }
    if not matrix.oriented:
        in_rows, in_columns = (
            len(known & set(map(str.casefold, ids))) for ids in (matrix.row_ids, matrix.column_ids)
        )
        matrix = replace(matrix, oriented=True) if in_columns > in_rows else matrix.by_samples()
    offered = annotations_of(matrix, table)
    if (theirs := _named(column, offered)) is None and ours is None:
        raise InputError(
            f"neither the model nor {matrix.source} has an annotation {column!r}; they have "
            f"{listed([*trained, *offered]) or 'none'}. Give a table that has it with --annotations."
        )
    columns = defaultdict(list)
    for at, (name, written) in enumerate(zip(matrix.feature_ids()[0], matrix.column_ids, strict=True)):
        columns[(written if theirs is None else theirs.get(name, "")).casefold()].append(at)
    found = {name: columns[key] for name, key in keys.items() if key in columns}
    if not found:
        raise InputError(
            f"{matrix.source}: no feature has the {column} of one of the model's. Check --match."
        )
    # Several features of one name, such as the probes of a gene, are averaged.
    values = np.column_stack([matrix.values[:, at].mean(axis=1) for at in found.values()])
    return replace(matrix, values=values, column_ids=list(found), column_annotations={}, corner="")


def _named(column: str, annotations: Annotations) -> Mapping[str, str] | None:
    return next(
        (texts for name, texts in annotations.items() if plain_name(name) == plain_name(column)), None
    )
