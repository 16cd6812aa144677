"""Logs an evaluation's folder, as a child of the run that made its model."""

from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Param, Run, RunInfo, RunTag

from widefold import EvaluationSummary, Performance
from widefold_plugins.tracking import entries, runs


def log_evaluation(client: MlflowClient, folder: Path, artifacts: str | None = None) -> RunInfo:
    summary = EvaluationSummary.model_validate_json((folder / "summary.json").read_bytes())
    tags = {"folder": str(folder), "verdict": summary.verdict.headline}
    for role, source in summary.inputs.items():
        tags |= {f"inputs.{role}.path": source.path, f"inputs.{role}.sha256": source.sha256}
    trained = _run_of(client, summary.inputs["model"].sha256)
    models = trained.outputs.model_outputs if trained and trained.outputs else []
    run = client.create_run(
        trained.info.experiment_id if trained else runs.experiment_named(client, None, artifacts),
        tags={"mlflow.parentRunId": trained.info.run_id} if trained else None,
        run_name=f"{summary.name} on {Path(summary.inputs['matrix'].path).name}",
    ).info
    # Said first, since a store that stops answering could not be told.
    client.set_terminated(run.run_id, "FAILED")
    # Under the model they must not take the place of its cross-validated measures.
    external = Performance(
        metrics={f"external.{name}": value for name, value in summary.metrics.items()},
        intervals={f"external.{name}": ends for name, ends in summary.intervals.items()},
    )
    of_model = [metric for one in models for metric in entries.performance_metrics(external, one.model_id)]
    client.log_batch(
        run.run_id,
        entries.performance_metrics(summary) + of_model,
        [Param(name, str(value)) for name, value in summary.options.items()],
        [RunTag(name, text[: entries.LONGEST_VALUE]) for name, text in tags.items()],
    )
    client.log_artifacts(run.run_id, str(folder))
    client.set_terminated(run.run_id)
    return run


def _run_of(client: MlflowClient, digest: str) -> Run | None:
    """The latest that logged this very model."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    found = client.search_runs(experiments, f"tags.{entries.MODEL_TAG} = '{digest}'", max_results=1)
    return client.get_run(found[0].info.run_id) if found else None
