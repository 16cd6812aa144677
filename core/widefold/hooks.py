"""The hooks through which every plugin, built in or not, joins widefold."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from widefold.plugins.manager import Plugins
    from widefold.results.results import Results
    from widefold.samples.sheet import Sheet
    from widefold.stages.method import Method
    from widefold.study.matrix import LabelledMatrix
    from widefold.workflow.schema import Workflow

hook = pluggy.HookimplMarker("widefold")
_specification = pluggy.HookspecMarker("widefold")


@dataclass(frozen=True)
class LazyMethod:
    """A method that is imported only when a workflow uses it."""

    name: str
    target: str
    """`package.module:Class`"""


@dataclass(frozen=True)
class Progress:
    phase: str
    done: float
    """From 0 to 1."""


@dataclass(frozen=True)
class Section:
    """A plugin's part of the report."""

    title: str
    html: str
    """Inserted as it is: escape any text that came from the user's files."""


class Hooks:
    """Observers get frozen objects and change nothing. One that raises is reported and the run goes on."""

    @_specification
    def widefold_methods(self) -> "Iterable[type[Method] | LazyMethod]":
        """The methods that this plugin offers. Called once, before a workflow is read."""
        raise NotImplementedError

    @_specification(firstresult=True)
    def widefold_read_matrix(self, path: Path) -> "LabelledMatrix | None":
        """The matrix in a file or folder, or None if it is not in this plugin's format.

        Raise InputError for a faulty file. What no plugin reads is read as delimited text.
        """

    @_specification(firstresult=True)
    def widefold_read_sheet(self, path: Path, columns: Collection[str]) -> "Sheet | None":
        """The sample sheet in a file, on the same terms as `widefold_read_matrix`.

        `columns` are those that the workflow names, for finding the right table among several.
        """

    @_specification
    def widefold_run_started(self, workflow: "Workflow") -> None:
        """The workflow is valid; no data has been read yet."""

    @_specification
    def widefold_progress(self, progress: Progress) -> None:
        """A piece of work has finished. Called often, on the main thread: return quickly."""

    @_specification
    def widefold_track_folder(self, folder: Path, experiment: str | None, run_name: str | None) -> str:
        """Log a finished run's folder and say where, or raise PluginError."""
        raise NotImplementedError

    @_specification
    def widefold_run_failed(self, error: BaseException) -> None:
        """The run has stopped, and will not finish: release whatever was held for it."""

    @_specification
    def widefold_run_finished(self, results: "Results", plugins: "Plugins") -> None:
        """The results are complete, and their folder, if there is one, is written."""

    @_specification
    def widefold_report_sections(self, results: "Results") -> Iterable[Section]:
        """Sections to add to the report, after the built-in ones."""
        raise NotImplementedError
