"""A run's summary as MLflow parameters, metrics, tags and data sets."""

import getpass
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from widefold import Performance, Summary

MODEL_TAG = "model_sha256"
LONGEST_KEY, LONGEST_VALUE, LONGEST_DIGEST = 250, 6000, 32


def parameters(workflow: dict[str, Any]) -> list[Param]:
    steps = {str(number): step for number, step in enumerate(workflow["step"], start=1)}
    return [Param(key, _text(value)) for key, value in _entries(workflow | {"step": steps}).items()]


def tags(summary: Summary, folder: Path) -> list[RunTag]:
    nested = {
        "folder": str(folder),
        "verdict": summary.verdict and summary.verdict.headline,
        **summary.model_dump(include={"inputs", "versions"}),
        "warnings": summary.warnings or None,
    }
    return [RunTag(key, _text(value)) for key, value in _entries(nested).items()]


def origin(source: str, parent: str | None) -> dict[str, str]:
    """Who made a run, with which program and under which other run, as MLflow's own tags."""
    found = {"mlflow.source.name": source, "mlflow.source.type": "LOCAL", "mlflow.parentRunId": parent}
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        found["mlflow.user"] = os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return {key: value for key, value in found.items() if value}


def run_metrics(summary: Summary, model_id: str | None = None) -> list[Metric]:
    nested = {
        **summary.model_dump(
            include={"permutation_p", "signature_size", "baselines", "gain", "seconds", "verdict"}
        ),
        "new_batch": summary.new_batch
        and {m.name: summary.new_batch.metrics[m.name] for m in summary.measures},
        **_findings(summary),
    }
    return performance_metrics(summary, model_id) + _metrics(nested, model_id)


def performance_metrics(measured: Performance, model_id: str | None = None) -> list[Metric]:
    """Of a run, or of one of its alternatives."""
    intervals = {name: ends for name, ends in measured.intervals.items() if isinstance(ends, tuple)}
    nested = {
        **{name: measured.metrics[name] for name in measured.intervals},
        **{f"{name}_low": low for name, (low, _) in intervals.items()},
        **{f"{name}_high": high for name, (_, high) in intervals.items()},
    }
    return _metrics(nested, model_id)


def _metrics(nested: dict[str, Any], model_id: str | None) -> list[Metric]:
    now = int(time.time() * 1000)
    numbers = {key: value for key, value in _entries(nested).items() if isinstance(value, int | float)}
    return [Metric(key, float(value), now, 0, model_id=model_id) for key, value in numbers.items()]


def _findings(summary: Summary) -> dict[str, Any]:
    """Under each method's name, which is numbered if the method comes again."""
    named: dict[str, Any] = {}
    for number, found in enumerate(summary.analyses, start=1):
        name = f"{found.method}.{number}" if found.method in named else found.method
        named[name] = {key: value for key, value in found.figures.items() if isinstance(value, int | float)}
    return named


def datasets(summary: Summary) -> list[DatasetInput]:
    """Each input by its place and fingerprint. The data itself is not uploaded."""
    return [
        DatasetInput(
            Dataset(
                name=Path(source.path).name,
                digest=source.sha256[:LONGEST_DIGEST],
                source_type="local",
                source=json.dumps({"uri": source.path}),
                profile=summary.data.model_dump_json(),
            ),
            [InputTag("mlflow.data.context", role)],
        )
        for role, source in summary.inputs.items()
    ]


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
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:LONGEST_VALUE]
