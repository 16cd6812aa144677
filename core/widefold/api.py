"""Running a workflow from Python."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from widefold.engine.claiming import new_folder, unfinished_folder
from widefold.engine.run import Options, execute
from widefold.plugins.manager import Plugins
from widefold.results.results import Results
from widefold.study.reading import Given
from widefold.workflow.loading import parse_workflow, read_workflow, with_files
from widefold.workflow.schema import Workflow

if TYPE_CHECKING:
    from distributed import Client


def run(
    workflow: Path | str | Mapping[str, Any] | Workflow,
    *,
    matrix: object = None,
    samples: object = None,
    out: Path | str | None = None,
    save: bool = False,
    jobs: int | None = None,
    scheduler: "str | Client | None" = None,
    resume: bool = False,
    track: bool = False,
    experiment: str | None = None,
    run_name: str | None = None,
    plugins: Iterable[object] = (),
) -> Results:
    """Run a workflow: a file, or a dictionary of the same shape.

    Results are written to `out`. Without it they stay in memory, unless `save` or `track` asks for a
    new folder under runs/. `matrix` and `samples` replace the workflow's files, with other files or
    with data in memory. `scheduler` is a Dask cluster's address, or a `Client`, which stays open.
    The other options are those of `widefold run`.
    `plugins` are objects with hooks, besides the installed ones.
    """
    available = Plugins(plugins, without=() if track else ("tracking",))
    if isinstance(workflow, Mapping):
        workflow = parse_workflow(workflow, available)
    elif not isinstance(workflow, Workflow):
        workflow = read_workflow(Path(workflow), available)
    inputs = {"matrix": matrix, "samples": samples}
    files = {role: Path(value) for role, value in inputs.items() if isinstance(value, Path | str)}
    workflow = with_files(workflow, **files)
    given = Given(**{role: value for role, value in inputs.items() if role not in files})
    folder = Path(out) if out else None
    if folder is None and (resume or save or track):
        folder = unfinished_folder(workflow.name) if resume else new_folder(workflow.name)
    return execute(workflow, available, given, Options(folder, resume, jobs, scheduler, experiment, run_name))
