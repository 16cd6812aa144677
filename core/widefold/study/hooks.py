"""The hooks of plugins that read a file format."""

from collections.abc import Collection
from pathlib import Path

from widefold.plugins.markers import specification
from widefold.samples.sheet import Sheet
from widefold.study.matrix import LabelledMatrix
from widefold.workflow.reading import Layout


@specification(firstresult=True)
def widefold_read_matrix(path: Path, layout: Layout) -> LabelledMatrix | None:
    """The matrix in a file or folder, or None if it is not in this plugin's format.

    Raise InputError for a faulty file. What no plugin reads is read as delimited text.
    A reader need not take `layout`: numeric codes for missing values and `columns` are applied afterwards.
    """


@specification(firstresult=True)
def widefold_read_sheet(path: Path, columns: Collection[str]) -> Sheet | None:
    """The sample sheet in a file, on the same terms as `widefold_read_matrix`.

    `columns` are those that the workflow names, for finding the right table among several.
    """
