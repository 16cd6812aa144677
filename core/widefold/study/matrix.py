"""A matrix as its source holds it, before anyone knows which way its samples run."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from widefold.errors import InputError, PluginError, listed
from widefold.numerics.arrays import Indices, Matrix, Names, Table, as_names
from widefold.numerics.blocks import column_blocks
from widefold.samples.sheet import Sheet
from widefold.workflow.reading import Choice, Layout, advice


class Positions(list[str]):
    """The ids of an axis that has none: 0, 1, 2, ..."""

    def __init__(self, count: int) -> None:
        super().__init__(map(str, range(count)))


class RowNumbers(list[str]):
    """The ids of an unnamed integer index, which may be no more than what a filter left of positions."""


@dataclass(frozen=True)
class LabelledMatrix:
    source: str
    """What messages call it."""
    values: Matrix
    """NaN is a missing value."""
    row_ids: list[str]
    column_ids: list[str]
    passed_over: tuple[str, ...] = ()
    """The names of the rows and columns that were left out because they are not measurements."""
    oriented: bool = False
    """Whether the samples are known to be the rows. If not, the sample ids decide."""
    sheet: Sheet | None = None
    """The annotations that came with an oriented matrix, row for row."""
    notes: tuple[str, ...] = ()
    """What the user should know about the reading."""
    files: tuple[Path, ...] = ()
    """For the fingerprint: all the files that were read, if the format has more than one."""
    corner: str = ""
    """The header's name for the column of row ids."""
    row_annotations: Table = field(default_factory=dict)
    """Columns that describe the rows, such as gene symbols. A cell is text, or a number."""
    column_annotations: Table = field(default_factory=dict)
    assay: str | None = None
    """What the values are, where the format settles it: "counts", "tpm", "intensities", "genotypes", ..."""
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each sample of an oriented matrix, what else a sheet may call it, such as its file's name."""
    local_ids: bool = False
    """Whether another file may have the same ids for other samples, as with cell barcodes."""
    layout: Layout | None = None
    """The settings that it was read with, if the reader added to those that it was given."""
    choices: tuple[Choice, ...] = ()
    """The settings that `init` should write for this file."""

    def checked(self) -> Self:
        """Refuses a matrix that is empty or holds infinity."""
        if self.values.shape != (shape := (len(self.row_ids), len(self.column_ids))):
            raise PluginError(f"{self.source}: its reader gave {self.values.shape} values for {shape} ids.")
        if not self.values.size:
            text = f", only text in {listed(self.row_annotations, 3)}" if self.row_annotations else ""
            raise InputError(f"{self.source}: holds no numbers{text}. Is this the matrix?")
        extremes = [extreme.reduce(self.values, axis=None) for extreme in (np.fmin, np.fmax)]
        if np.isinf(extremes).any():
            row, column = np.argwhere(np.isinf(self.values))[0]
            raise InputError(
                f"{self.source}: the value in row {self.row_ids[row]!r}, column {self.column_ids[column]!r} "
                "is infinite. Correct it, or mark it as missing."
            )
        return self

    def transposed(self) -> Self:
        return replace(
            self,
            values=self.values.T,
            row_ids=self.column_ids,
            column_ids=self.row_ids,
            row_annotations=self.column_annotations,
            column_annotations=self.row_annotations,
        )

    def by_samples(self) -> Self:
        """With samples in rows, taking them to be the columns unless it is known otherwise."""
        return self if self.oriented else replace(self.transposed(), oriented=True)

    def without_columns(self, columns: Set[int]) -> Self:
        if not columns:
            return self
        kept = np.delete(np.arange(len(self.column_ids)), list(columns))
        # What stands at the edges, as annotations do, is cut off without a copy.
        part = slice(kept[0], kept[-1] + 1) if kept.size and kept[-1] - kept[0] < kept.size else kept
        return replace(
            self,
            values=self.values[:, part],
            column_ids=[self.column_ids[column] for column in kept.tolist()],
            column_annotations={name: cells[part] for name, cells in self.column_annotations.items()},
            passed_over=(*self.passed_over, *filter(None, (self.column_ids[at] for at in sorted(columns)))),
        )

    def without_rows(self, rows: Set[int]) -> Self:
        if not rows:
            return self
        sheet = self.sheet and self.sheet.rows(np.delete(np.arange(len(self.values)), list(rows)))
        return replace(self.transposed().without_columns(rows).transposed(), sheet=sheet)

    def rows(self, rows: Indices) -> Matrix:
        """The values of these rows, which are in ascending order, laid out row after row."""
        wanted = slice(None) if len(rows) == len(self.values) else rows
        if self.values.flags.c_contiguous:
            return self.values[wanted]
        # Turning a tile at a time keeps both sides in the processor's cache.
        x = np.empty((len(rows), self.values.shape[1]))
        for columns in column_blocks(self.values.shape):
            x[:, columns] = self.values[wanted, columns]
        return x

    def sample_ids(self) -> Names:
        """The row ids, which must differ."""
        if repeated := _repeated(self.row_ids):
            remedy = "Give each its own."
            if len(self.row_ids) > 2 * len(set(self.row_ids)):
                long = advice(sample_column="COLUMN", id_column="COLUMN", value_column="COLUMN")
                remedy += f" If a row holds one feature of one sample, {long}."
            raise InputError(f"{self.source}: the sample id {listed(repeated)} is repeated. {remedy}")
        return as_names(self.row_ids)

    def feature_ids(self) -> tuple[Names, list[str]]:
        """The column ids, repeats numbered from their second use on, and a note if there are any."""
        repeated = _repeated(self.column_ids)
        if not repeated:
            return as_names(self.column_ids), []
        taken, uses, names = set(self.column_ids), Counter[str](), []
        for name in self.column_ids:
            uses[name] += 1
            while uses[name] > 1 and f"{name}#{uses[name]}" in taken:
                uses[name] += 1
            names.append(f"{name}#{uses[name]}" if uses[name] > 1 else name)
        note = f"Feature ids are repeated ({listed(repeated)}). All are kept; later ones end in #2, #3, ..."
        return as_names(names), [note]


def _repeated(ids: list[str]) -> list[str]:
    return [] if len(set(ids)) == len(ids) else [name for name, count in Counter(ids).items() if count > 1]
