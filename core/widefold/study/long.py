"""Long tables, which have a row for each sample and feature."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Table
from widefold.samples.sheet import Sheet, plain_name
from widefold.study.limits import require_memory
from widefold.study.matrix import LabelledMatrix
from widefold.workflow.reading import advice


def pivoted(table: LabelledMatrix, by_sample: LabelledMatrix) -> LabelledMatrix:
    """Both are the table's column of values: one under the features' ids, and one under the samples'.

    Any other column that is constant for each feature annotates them, and so for the samples.
    """
    (features, columns), (samples, rows) = _coded(table.row_ids), _coded(by_sample.row_ids)
    if "" in features or "" in samples:
        column = table.corner if "" in features else by_sample.corner
        raise InputError(f"{table.source}: a row has no {column}. Fill it in, or remove the row.")
    require_memory(table.source, len(samples) * len(features))
    values, given = np.full((len(samples), len(features)), np.nan), table.values[:, 0]
    known = ~np.isnan(given)
    values[rows[known], columns[known]] = given[known]
    if (clashes := np.flatnonzero(known & (values[rows, columns] != given))).size:
        raise InputError(
            f"{table.source}: the sample {samples[rows[clashes[0]]]!r} has more than one value of "
            f"{features[columns[clashes[0]]]!r}. Keep one, or if another column tells such features apart, "
            f"{advice(id_column='COLUMN')}."
        )
    others = {
        n: cells
        for n, cells in table.row_annotations.items()
        if plain_name(n) != plain_name(by_sample.corner)
    }
    of_features = _constant_within(columns, others)
    of_samples = _constant_within(rows, {n: cells for n, cells in others.items() if n not in of_features})
    return replace(
        table,
        values=values,
        row_ids=samples,
        column_ids=features,
        corner="",
        oriented=True,
        row_annotations={},
        column_annotations=of_features,
        sheet=Sheet.of(table.source, of_samples.items()) if of_samples else None,
    )


def _coded(ids: list[str]) -> tuple[list[str], Indices]:
    """The distinct ids in order of appearance, and each row's place among them."""
    place = {name: at for at, name in enumerate(dict.fromkeys(ids))}
    return list(place), np.fromiter(map(place.__getitem__, ids), np.int64, len(ids))


def _constant_within(codes: Indices, columns: Table) -> Table:
    first = np.unique(codes, return_index=True)[1]
    return {name: cells[first] for name, cells in columns.items() if _same(cells, cells[first][codes])}


def _same(one: NDArray[Any], other: NDArray[Any]) -> bool:
    return bool(((one == other) | ((one != one) & (other != other))).all())
