"""Logs a run's folder: the run, a child run for each alternative, and the model."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Param, RunInfo
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.utils import environment
from pydantic import BaseModel

from widefold import PluginError, Summary
from widefold_plugins.tracking import entries, wheels
from widefold_plugins.tracking.pyfunc import save_pyfunc


class Request(BaseModel):
    folder: Path
    summary: Summary
    experiment: str | None
    run_name: str
    distributions: list[str]
    parent: str | None
    """The MLflow run that was active in the caller."""
    source: str


def log_run(client: MlflowClient, request: Request, artifacts: str | None = None) -> RunInfo:
    """`artifacts` is where the experiment, if it is new, keeps its files."""
    summary = request.summary
    if request.parent and not request.experiment:
        experiment = client.get_run(request.parent).info.experiment_id
    else:
        experiment = experiment_named(client, request.experiment, artifacts)
    with _running(client, experiment, request, request.run_name, request.parent) as run:
        client.log_batch(
            run.run_id,
            entries.run_metrics(summary),
            entries.parameters(summary.workflow),
            entries.tags(summary, request.folder),
        )
        client.log_inputs(run.run_id, entries.datasets(summary))
        for alternative in summary.alternatives:
            name = alternative.name
            with _running(client, experiment, request, name, run.run_id) as child:
                client.log_batch(
                    child.run_id, entries.performance_metrics(alternative), [Param("alternative", name)]
                )
        for file in sorted(request.folder.iterdir()):
            if file.is_file() and not file.name.startswith("."):
                client.log_artifact(run.run_id, str(file))
    return run


def prepare_model(scratch: Path) -> None:
    """Does the slow part of `log_model` while the run is still going. A failure will recur there."""
    with suppress(Exception):
        wheels.requirement("widefold", scratch)
    # MLflow would read every installed package's list of files, for a warning that nobody sees here.
    vars(environment)["warn_dependency_requirement_mismatches"] = lambda requirements: None


def log_model(client: MlflowClient, run: RunInfo, request: Request, scratch: Path) -> None:
    """As runs:/RUN/model. A workflow of tests alone has none."""
    if not (file := request.folder / "model.widefold").exists():
        return
    client.set_tag(run.run_id, entries.MODEL_TAG, hashlib.sha256(file.read_bytes()).hexdigest())
    logged = client.create_logged_model(run.experiment_id, "model", run.run_id)
    try:
        card = Model(logged.artifact_location, run.run_id, model_id=logged.model_id)
        needed = dict(wheels.requirement(name, scratch) for name in request.distributions)
        save_pyfunc(file, scratch / "model", list(needed), card)
        for wheel in filter(None, needed.values()):
            (scratch / "model" / wheels.FOLDER).mkdir(exist_ok=True)
            shutil.copy(wheel, scratch / "model" / wheels.FOLDER)
        client.log_model_artifacts(logged.model_id, str(scratch / "model"))
        client.log_outputs(run.run_id, [LoggedModelOutput(logged.model_id, step=0)])
        client.log_batch(run.run_id, entries.run_metrics(request.summary, logged.model_id))
    except Exception:
        with suppress(MlflowException):
            client.finalize_logged_model(logged.model_id, "FAILED")
        raise
    client.finalize_logged_model(logged.model_id, "READY")


@contextmanager
def _running(
    client: MlflowClient, experiment: str, request: Request, name: str, parent: str | None = None
) -> Iterator[RunInfo]:
    """A run with the times of the analysis, not those of logging it."""
    ended = int((request.folder / "summary.json").stat().st_mtime * 1000)
    started = ended - int(request.summary.seconds.total * 1000)
    run = client.create_run(experiment, started, entries.origin(request.source, parent), name).info
    # Said first, since a store that stops answering could not be told, and would show it running for ever.
    client.set_terminated(run.run_id, "FAILED")
    yield run
    client.set_terminated(run.run_id, end_time=ended)


def experiment_named(client: MlflowClient, name: str | None, artifacts: str | None = None) -> str:
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if not name and (number := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        name = client.get_experiment(number).name
    name = name or "widefold"
    if (found := client.get_experiment_by_name(name)) is None:
        try:
            return client.create_experiment(name, artifacts)
        except MlflowException:
            # Another run may have created it just now.
            if (found := client.get_experiment_by_name(name)) is None:
                raise
    if found.lifecycle_stage == "deleted":
        raise PluginError(
            f"the experiment {name!r} is deleted. Name another with --experiment, or restore it with "
            f"`mlflow experiments restore -x {found.experiment_id}`"
        )
    return found.experiment_id
