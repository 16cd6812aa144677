"""A run's summary as MLflow parameters, metrics, tags and data sets."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

LONGEST_KEY, LONGEST_VALUE, LONGEST_DIGEST = 250, 6000, 32


def parameters(workflow: dict[str, Any]) -> list[Param]:
    steps = {str(number): step for number, step in enumerate(workflow["step"], start=1)}
    return [Param(key, _text(value)) for key, value in _entries(workflow | {"step": steps}).items()]


def tags(summary: dict[str, Any], folder: Path) -> list[RunTag]:
    nested = {
        "folder": str(folder),
        "inputs": summary["inputs"],
        "versions": summary["versions"],
        "warnings": summary["warnings"] or None,
    }
    return [RunTag(key, _text(value)) for key, value in _entries(nested).items()]


def metrics(measured: dict[str, Any], model_id: str | None = None) -> list[Metric]:
    """Of a run's summary, or of one of its alternatives."""
    intervals = {name: ends for name, ends in measured.get("intervals", {}).items() if isinstance(ends, list)}
    nested = {
        **{name: value for name, value in measured["metrics"].items() if name != "confusion"},
        **{name: measured.get(name) for name in ("permutation_p", "signature_size", "baselines", "seconds")},
        **{f"{name}_low": low for name, (low, _) in intervals.items()},
        **{f"{name}_high": high for name, (_, high) in intervals.items()},
        **_findings(measured.get("analyses", [])),
    }
    now = int(time.time() * 1000)
    numbers = {key: value for key, value in _entries(nested).items() if isinstance(value, int | float)}
    return [Metric(key, float(value), now, 0, model_id=model_id) for key, value in numbers.items()]


def _findings(analyses: list[dict[str, Any]]) -> dict[str, Any]:
    """Under each method's name, which is numbered if the method comes again."""
    named: dict[str, Any] = {}
    for number, found in enumerate(analyses, start=1):
        name = f"{found['method']}.{number}" if found["method"] in named else found["method"]
        named[name] = {key: value for key, value in found.items() if isinstance(value, int | float)}
    return named


def datasets(summary: dict[str, Any]) -> list[DatasetInput]:
    """Each input by its place and fingerprint. The data itself is not uploaded."""
    profile = json.dumps(summary["data"])
    return [
        DatasetInput(
            Dataset(
                name=Path(source["path"]).name,
                digest=source["sha256"][:LONGEST_DIGEST],
                source_type="local",
                source=json.dumps({"uri": source["path"]}),
                profile=profile,
            ),
            [InputTag("mlflow.data.context", role)],
        )
        for role, source in summary["inputs"].items()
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
