"""Logs a run's folder: the run, a child run for each alternative, and the model."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Param, RunInfo
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from pydantic import BaseModel

from widefold import Summary
from widefold_plugins.tracking import entries
from widefold_plugins.tracking.pyfunc import save_pyfunc


class Request(BaseModel):
    folder: Path
    summary: Summary
    experiment: str | None
    run_name: str
    requirements: list[str]


def log_run(client: MlflowClient, request: Request) -> RunInfo:
    summary, experiment = request.summary, _experiment(client, request.experiment)
    with _running(client, experiment, request, request.run_name) as run:
        client.log_batch(
            run.run_id,
            entries.run_metrics(summary),
            entries.parameters(summary.workflow),
            entries.tags(summary, request.folder),
        )
        client.log_inputs(run.run_id, entries.datasets(summary))
        for alternative in summary.alternatives:
            name = alternative.name
            with _running(client, experiment, request, name, {"mlflow.parentRunId": run.run_id}) as child:
                client.log_batch(
                    child.run_id, entries.performance_metrics(alternative), [Param("alternative", name)]
                )
        for file in sorted(request.folder.iterdir()):
            if file.is_file() and not file.name.startswith("."):
                client.log_artifact(run.run_id, str(file))
    return run


def log_model(client: MlflowClient, run: RunInfo, request: Request, scratch: Path) -> None:
    """As runs:/RUN/model. A workflow of tests alone has none."""
    if not (file := request.folder / "model.widefold").exists():
        return
    client.set_tag(run.run_id, "model_sha256", hashlib.sha256(file.read_bytes()).hexdigest())
    logged = client.create_logged_model(run.experiment_id, "model", run.run_id)
    try:
        card = Model(logged.artifact_location, run.run_id, model_id=logged.model_id)
        save_pyfunc(file, scratch / "model", request.requirements, card)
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
    client: MlflowClient, experiment: str, request: Request, name: str, tags: dict[str, str] | None = None
) -> Iterator[RunInfo]:
    """A run with the times of the analysis, not those of logging it."""
    ended = int((request.folder / "summary.json").stat().st_mtime * 1000)
    started = ended - int(request.summary.seconds.total * 1000)
    run = client.create_run(experiment, started, tags, name).info
    try:
        yield run
    except Exception:
        with suppress(MlflowException):
            client.set_terminated(run.run_id, "FAILED")
        raise
    client.set_terminated(run.run_id, end_time=ended)


def _experiment(client: MlflowClient, name: str | None) -> str:
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if not name and (number := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        return number
    name = name or "widefold"
    if (found := client.get_experiment_by_name(name)) is None:
        try:
            return client.create_experiment(name)
        except MlflowException:
            # Another run may have created it just now.
            if (found := client.get_experiment_by_name(name)) is None:
                raise
    return found.experiment_id
