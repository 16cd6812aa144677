"""The hooks of plugins that start a workflow, watch a run or show its results.

Observers get frozen objects and change nothing. One that raises is reported, and the run goes on;
only `widefold_write_files` can stop it.
The readers' hooks are in `study/hooks.py`, and that which offers methods is in `plugins/manager.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from widefold.plugins.manager import Plugins
from widefold.plugins.markers import specification
from widefold.results.results import Results
from widefold.study.loading import Study
from widefold.workflow.schema import Workflow


@dataclass(frozen=True)
class Suggestion:
    """Settings that `init` writes, and the reason for them. With no settings it is a remark."""

    why: str
    settings: dict[str, Any] = field(default_factory=dict)
    optional: bool = False
    """Whether a step that does not suit the study becomes a remark, instead of stopping `init`."""
    section: Literal["step", "validate"] = "step"
    """Where a recipe's settings go."""


@dataclass(frozen=True)
class Wishes:
    """What the user asked of `init`, besides the settings under [data]."""

    max_features: int | None = None
    gene_sets: Path | None = None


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


@specification(firstresult=True)
def widefold_recipe(
    study: Study, can_tune: bool, wishes: Wishes, too_few: str | None
) -> list[Suggestion] | None:
    """The steps of a first workflow for this study, or None to leave it to another plugin.

    `can_tune` says that the samples allow inner folds, and so `tune` and `either`.
    `too_few` says why they cannot validate a model at all, if they cannot.
    """


@specification
def widefold_run_started(workflow: Workflow) -> None:
    """The workflow is valid; no data has been read yet."""


@specification
def widefold_progress(progress: Progress) -> None:
    """A piece of work has finished. Called often, on the main thread: return quickly."""


@specification
def widefold_run_failed(error: BaseException) -> None:
    """The run has stopped, and will not finish: release whatever was held for it."""


@specification
def widefold_write_files(results: Results, plugins: Plugins) -> None:
    """Add files to `results.folder`, each through `whole_file`. Called only if there is a folder.

    The run is not finished until they are written: an error stops it, and resuming calls this again.
    """


@specification
def widefold_run_finished(results: Results, plugins: Plugins) -> None:
    """The results are complete, and their folder, if there is one, is written."""


@specification
def widefold_track_folder(folder: Path, experiment: str | None, run_name: str | None) -> str:
    """Log a finished run's folder and say where, or raise PluginError."""
    raise NotImplementedError


@specification
def widefold_report_sections(results: Results) -> Iterable[Section]:
    """Sections to add to the report, after the built-in ones."""
    raise NotImplementedError
