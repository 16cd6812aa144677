"""A file with samples in rows that is both the matrix and the sample sheet."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from widefold.errors import InputError, listed, suggestion
from widefold.plugins.manager import Plugins
from widefold.samples.sheet import ID_COLUMN, Sheet, plain_name
from widefold.study.columns import design_columns
from widefold.study.delimited import read_text_head
from widefold.study.inputs import paths_of, read_matrix, read_sheet
from widefold.study.matrix import LabelledMatrix
from widefold.workflow.reading import Choice, Layout


def holds_columns(matrix: LabelledMatrix, names: Collection[str]) -> bool:
    """Whether its own header has one of these columns of a sheet."""
    header = () if matrix.oriented else (matrix.corner, *matrix.column_ids, *matrix.row_annotations)
    return not set(map(plain_name, names)).isdisjoint(map(plain_name, header))


def heads_a_sheet(path: Path, names: Collection[str]) -> bool:
    """Whether it is text whose header has one of these columns."""
    try:
        header = read_text_head(path)[0] if path.is_file() else []
    except (InputError, OSError):
        return False
    return not set(map(plain_name, names)).isdisjoint(map(plain_name, header))


def read_as_both(
    source: object, named: list[str], layout: Layout, plugins: Plugins
) -> tuple[list[LabelledMatrix], Sheet | None]:
    """The columns that are `named` are never features, nor are those that look like them."""
    sheet = read_sheet(source, plugins, named)
    wanted = set(map(plain_name, named))
    roles = [name for name in sheet.columns if plain_name(name) in wanted]
    skipped = design_columns(sheet, named) if layout.skip_columns is None else layout.skip_columns
    own = layout.changed(skip_columns=(*skipped, *roles), id_column=layout.id_column or _id_column(sheet))
    matrix = read_matrix(source, plugins, own)
    if matrix.oriented or (paths_of(source) and matrix.source != sheet.source):
        # The format parts the two by itself, as a workbook does with its worksheets.
        return [read_matrix(source, plugins, layout)], None if matrix.sheet else sheet
    require_skipped([matrix], layout)
    described, features = matrix.row_annotations, set(matrix.column_ids)
    numeric = [n for n, cells in described.items() if set(map(type, cells)) - {str}]
    matrix = replace(matrix, oriented=True, row_annotations={})
    if layout.skip_columns is None and numeric:
        why = "Check: these columns describe the samples, so they are no features. Add any others that do."
        choice = Choice(why, {"skip_columns": numeric})
        guessed = tuple(name for name in numeric if name not in roles)
        matrix = replace(matrix, passed_over=guessed, choices=(*matrix.choices, choice))
    columns = {name: cells for name, cells in sheet.columns.items() if name not in features}
    return [matrix], replace(sheet, columns=columns)


def _id_column(sheet: Sheet) -> str | None:
    """One that is named so, if the first column cannot be it."""
    first = next(iter(sheet.columns.values()))
    return None if len(set(first)) == len(first) else next(filter(ID_COLUMN.fullmatch, sheet.columns), None)


def require_skipped(matrices: list[LabelledMatrix], layout: Layout) -> None:
    """A misspelt name in `skip_columns` would leave its column among the features."""
    skipped = {n.casefold() for m in matrices for n in (m.corner, *m.row_annotations, *m.column_annotations)}
    if absent := [name for name in layout.skip_columns or () if name.strip().casefold() not in skipped]:
        raise InputError(
            f"{matrices[0].source}: there is no column {listed(absent)} to skip."
            f"{suggestion(absent[0], matrices[0].column_ids)} Correct skip_columns under [data]."
        )
