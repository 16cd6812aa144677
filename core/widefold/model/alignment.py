"""Finds a model's features in a new matrix."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from widefold.data.variants import Variant, pairing
from widefold.errors import InputError, listed, suggestion
from widefold.model.profile import MOST_WEIGHT_FILLED
from widefold.numerics.arrays import Indices, Mask, Matrix, Names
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


class NewMatrix:
    """An oriented matrix, read by the columns of the training matrix."""

    def __init__(self, matrix: LabelledMatrix, features: Names, annotations: Collection[str] = ()) -> None:
        self.matrix, self.source = matrix, matrix.source
        self._features, self._annotations, self._ids = features, annotations, matrix.feature_ids()[0]
        self._column_of = {name: column for column, name in enumerate(self._ids)}

    def has(self, names: Names) -> Mask:
        return np.array([name in self._column_of for name in names], bool)

    def require(self, needed: Indices, excuse: str = "") -> None:
        names = self._features[needed]
        if (absent := names[~self.has(names)]).size:
            hint = suggestion(absent[0], self._column_of.keys() - set(self._features))
            known = f" The model knows their {listed(self._annotations)}." if self._annotations else ""
            raise InputError(
                f"{self.source} lacks {len(absent):,} of the {len(needed):,} features that the model needs"
                f"{excuse}: {listed(absent)}.{hint} Add them as numbers, under the same ids, or match them "
                f"by an annotation with --match.{known}"
            )
        self._require_distinct(names)

    def tolerated(self, needed: Indices, weights: dict[str, float]) -> list[str]:
        """A note on the needed features that are absent, unless they are too many."""
        names = self._features[needed]
        absent = names[~self.has(names)]
        self._require_distinct(names)
        if (lost := sum(weights.get(name, 0.0) for name in absent)) > MOST_WEIGHT_FILLED + 1e-9:
            self.require(
                needed, f", with {lost:.0%} of its weight, where {MOST_WEIGHT_FILLED:.0%} can be filled"
            )
        # Features without weight are there to normalize the others.
        unweighted, lacking = (sum(not weights.get(name) for name in of) for of in (names, absent))
        if lacking > max(unweighted / 2, 1):
            self.require(needed, ", too many to normalize the rest")
        note = (
            f"{self.source} lacks {len(absent):,} of the model's features, with {lost:.1%} of its weight. "
            f"They are taken as typical of training: {listed(absent)}."
        )
        return [note] if absent.size else []

    def values(self, columns: Indices) -> Matrix:
        """With NaN for the absent ones."""
        is_given = self.has(self._features[columns])
        given, features, column_of = columns[is_given], self._features, self._column_of
        found = self.matrix.values[:, [column_of[name] for name in features[given]]]
        if given.size and isinstance(features[given[0]], Variant):
            # The variants that the model does not need still show which strand the file is on.
            ours = [self._ids[column_of[name]] if name in column_of else "" for name in features]
            _count_alike(found, ours, features.tolist(), given, self.source)
        if is_given.all():
            return found
        values = np.full((len(found), len(columns)), np.nan)
        values[:, is_given] = found
        return values

    def _require_distinct(self, names: Names) -> None:
        if unsure := _unsure_repeats(names.tolist(), self._features, self._column_of):
            raise InputError(
                f"{self.source}: the model needs {listed(unsure)}, but more than one feature has that id, "
                "so only their order tells them apart. Give the features as the training matrix had them."
            )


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
    if not (trained or given):
        return []
    in_order = (np.diff([column_of[name] for name in features if name in column_of]) > 0).all()
    numbered = trained ^ given if in_order else trained | given
    bases = {base for name in numbered if (base := _base(name)) != name and base in column_of}
    return [name for name in wanted if _base(name) in bases] if bases else []


def _base(name: str) -> str:
    return re.sub(r"#\d+$", "", name)
