"""A run's folder as MLflow parameters, metrics, tags and artifacts."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

LONGEST_KEY, LONGEST_VALUE = 250, 6000


def start_run(uri: str, folder: Path) -> tuple[MlflowClient, str]:
    """Creates the run, with everything but its files."""
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    client = MlflowClient(uri)
    experiment = _experiment(client, os.environ.get("MLFLOW_EXPERIMENT_NAME") or "widefold")
    run_id = client.create_run(experiment, run_name=summary["name"]).info.run_id
    now = int(time.time() * 1000)
    tags = {"folder": str(folder), "inputs": summary["inputs"], "versions": summary["versions"]}
    client.log_batch(
        run_id,
        metrics=[Metric(key, value, now, 0) for key, value in _entries(_metrics(summary)).items()],
        params=[
            Param(key, _text(value)) for key, value in _entries(_parameters(summary["workflow"])).items()
        ],
        tags=[RunTag(key, _text(value)) for key, value in _entries(tags).items()],
    )
    return client, run_id


def log_files(client: MlflowClient, run_id: str, folder: Path) -> None:
    client.log_artifacts(run_id, str(folder))
    client.set_terminated(run_id)


def _experiment(client: MlflowClient, name: str) -> str:
    if (found := client.get_experiment_by_name(name)) is None:
        try:
            return client.create_experiment(name)
        except MlflowException:
            # Another run may have created it just now.
            if (found := client.get_experiment_by_name(name)) is None:
                raise
    return found.experiment_id


def _parameters(workflow: dict[str, Any]) -> dict[str, Any]:
    return workflow | {"step": {str(number): step for number, step in enumerate(workflow["step"], start=1)}}


def _metrics(summary: dict[str, Any]) -> dict[str, Any]:
    intervals = {name: ends for name, ends in summary.get("intervals", {}).items() if isinstance(ends, list)}
    return {
        **{name: value for name, value in summary["metrics"].items() if name != "confusion"},
        **{name: summary.get(name) for name in ("permutation_p", "signature_size", "baselines", "seconds")},
        **{f"{name}_low": low for name, (low, _) in intervals.items()},
        **{f"{name}_high": high for name, (_, high) in intervals.items()},
        **{
            found["method"]: {name: value for name, value in found.items() if isinstance(value, int | float)}
            for found in summary["analyses"]
        },
    }


def _entries(nested: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys that MLflow accepts, kept apart where cleaning makes two alike."""
    entries: dict[str, Any] = {}
    for path, value in _leaves(nested, ()):
        key = re.sub(r"[^\w. -]", "_", ".".join(path))[: LONGEST_KEY - 10]
        entries[f"{key}_{len(entries)}" if key in entries else key] = value
    return entries


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, name))
    elif value is not None:
        yield path, value


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value))[:LONGEST_VALUE]
