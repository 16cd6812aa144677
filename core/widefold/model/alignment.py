"""Finds a model's features in a new matrix."""

import logging
import re
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.data.variants import Variant, pairing
from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Indices, Matrix, Names
from widefold.study.matrix import LabelledMatrix, Positions


def oriented_by(matrix: LabelledMatrix, features: Names) -> LabelledMatrix:
    """With samples in rows. Features that have no ids are taken to be in the order of training."""
    known = set(features)
    if matrix.corner and matrix.corner in known.difference(matrix.row_ids, matrix.column_ids):
        raise InputError(
            f"{matrix.source} begins with the feature {matrix.corner!r}, so its samples have no ids. "
            "They belong in the header row, or in the first column."
        )
    in_rows, in_columns = (len(known.intersection(ids)) for ids in (matrix.row_ids, matrix.column_ids))
    if not matrix.oriented and (in_rows, len(matrix.row_ids)) > (in_columns, len(matrix.column_ids)):
        matrix = matrix.transposed()
    if isinstance(matrix.column_ids, Positions):
        if len(matrix.column_ids) != len(features):
            raise InputError(
                f"{matrix.source} has {len(matrix.column_ids):,} features without ids, but the model was "
                f"trained on {len(features):,}. Give them all, in that order, with samples in rows."
            )
        matrix = replace(matrix, column_ids=list(map(str, features)))
    return replace(matrix, oriented=True)


def values_of(matrix: LabelledMatrix, features: Names, needed: Indices) -> Matrix:
    """The columns of an oriented matrix that are the `needed` ones of a model's `features`."""
    ids, wanted = matrix.feature_ids()[0], features[needed].tolist()
    column_of = {name: column for column, name in enumerate(ids)}
    if absent := [name for name in wanted if name not in column_of]:
        raise InputError(
            f"{matrix.source} lacks {len(absent):,} of the {len(needed):,} features that the model "
            f"needs: {listed(absent)}.{suggestion(absent[0], column_of.keys() - set(features))} "
            "Add them as numbers, under the same ids."
        )
    if unsure := _unsure_repeats(wanted, features, column_of):
        raise InputError(
            f"{matrix.source}: the model needs {listed(unsure)}, but more than one feature has that id, "
            "so only their order tells them apart. Give the features as the training matrix had them."
        )
    values = matrix.values[:, [column_of[name] for name in wanted]]
    if wanted and isinstance(wanted[0], Variant):
        # The variants that the model does not need still show which strand the file is on.
        ours = [ids[column_of[name]] if name in column_of else "" for name in features]
        _count_alike(values, ours, features.tolist(), needed, matrix.source)
    return values


def _count_alike(values: Matrix, ours: list[Any], trained: list[Any], needed: Indices, source: str) -> None:
    turned, unsettled, foreign = (mask[needed] for mask in pairing(ours, trained, len(values)))
    if foreign.any():
        at = needed[foreign][0]
        raise InputError(
            f"{source}: {ours[at]} has the alleles {'/'.join(ours[at].alleles)} where "
            f"{'/'.join(trained[at].alleles)} are expected. Put the files on the same genome build."
        )
    values[:, turned] = 2 - values[:, turned]
    values[:, unsettled] = np.nan
    if lost := [trained[at] for at in needed[unsettled]]:
        logging.getLogger("widefold").warning(
            "%s is on another strand than the training data. These variants look the same on both, and their "
            "frequency does not tell, so they are taken as missing: %s.",
            source,
            listed(lost),
        )


def _unsure_repeats(wanted: list[str], features: Names, column_of: dict[str, int]) -> list[str]:
    """The wanted ids that are repeated, unless the repeats and the order are as in training."""
    trained, given = ({name for name in ids if "#" in name} for ids in (features, column_of))
    in_order = (np.diff([column_of[name] for name in features if name in column_of]) > 0).all()
    numbered = trained ^ given if in_order else trained | given
    bases = {base for name in numbered if (base := _base(name)) != name and base in column_of}
    return [name for name in wanted if _base(name) in bases] if bases else []


def _base(name: str) -> str:
    return re.sub(r"#\d+$", "", name)
