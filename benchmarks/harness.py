"""What the benchmarks share: simulated studies, and stopwatches for Python, R and whole processes."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from widefold import Data

# The tests' helpers for building studies serve here too.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import data_of, write_study

__all__ = ["Case", "best_seconds", "correlated", "data_of", "process", "r_seconds", "toml", "write_study"]

ENOUGH_SECONDS = 1.0


@dataclass(frozen=True)
class Case:
    """One method on one kind of data, beside its peers."""

    step: dict[str, Any]
    """As in a workflow."""
    study: Callable[[int, int], Data]
    """Simulates n samples by p features."""
    shapes: Sequence[tuple[int, int]]
    ours: Callable[[Any, Data], object]
    """Does the job once, given the method."""
    peers: Mapping[str, Callable[[Data], float]] = field(default_factory=dict)
    """Each does the same job and returns its seconds."""
    label: str = ""


def correlated(n: int, p: int, class_count: int = 2, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Unit noise, five shared factors, and 20 features raised by one in each class but the first."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 5)) @ rng.normal(scale=0.7, size=(5, p))
    for row in x:
        row += rng.normal(size=p)
    y = np.arange(n) % class_count
    for k in range(1, class_count):
        x[y == k, 20 * (k - 1) : 20 * k] += 1
    return x, y


def best_seconds(job: Callable[[], object], most_runs: int = 7, enough: float = ENOUGH_SECONDS) -> float:
    """The fastest of a few runs; a slow job runs only once."""
    times: list[float] = []
    while len(times) < most_runs and sum(times) < enough:
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def r_seconds(setup: str, job: str, **arrays: np.ndarray) -> float:
    """`best_seconds` for R code, which sees each array under its name. `setup` is not timed."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, values in arrays.items():
            np.asarray(values, float).T.tofile(Path(folder, name))
            lines.append(f"{name} <- readBin('{name}', 'double', {values.size})")
            lines += [f"dim({name}) <- c{values.shape}"] * (values.ndim > 1)
        script = f"""{"; ".join(lines)}; suppressMessages({{{setup}}}); times <- c()
            while (length(times) < 7 && sum(times) < {ENOUGH_SECONDS}) {{
                started <- Sys.time(); invisible(suppressMessages({{{job}}}))
                times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
            }}
            cat("\\n", min(times))"""
        Path(folder, "job.R").write_text(script)
        done = subprocess.run(["Rscript", "job.R"], cwd=folder, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def toml(value: Any) -> str:
    """A workflow as the text of its file."""

    def inline(item: Any) -> str:
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {inline(inner)}" for key, inner in item.items()) + "}"
        return f"[{', '.join(map(inline, item))}]" if isinstance(item, list) else json.dumps(item)

    return "".join(f"{key} = {inline(item)}\n" for key, item in value.items())


def process(workflow: dict[str, Any], *options: str) -> tuple[float, float]:
    """The seconds and peak megabytes of one whole `widefold run --no-track`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "workflow.toml").write_text(toml(workflow))
        # GNU time reports the command's own peak; a forked child would inherit this process's.
        line = ["time", "-f", "%M", "-o", "peak", sys.executable, "-m", "widefold", "run", "workflow.toml"]
        started = time.perf_counter()
        subprocess.run([*line, "--no-track", *options], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started, int(Path(folder, "peak").read_text()) / 1024
