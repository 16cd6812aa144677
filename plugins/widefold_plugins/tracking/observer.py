"""Hands a finished run's folder to a process that logs it.

MLflow takes seconds to import and may wait minutes on a dead server. In a process of its own the
import overlaps with the run, and nothing that goes wrong there can touch the results.
"""

import json
import logging
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from widefold import Evaluation, PluginError, Plugins, Results, hook, read_summary
from widefold_plugins.tracking.requirements import distributions_of

logger = logging.getLogger("widefold")

FIXED = {"MLFLOW_DISABLE_TELEMETRY": "true", "PYTHONIOENCODING": "utf-8", "OPENBLAS_NUM_THREADS": "1"}
UNLESS_SET = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_UV_AUTO_DETECT": "false"}
LONGEST_REASON = 600


class Recorder:
    """A process that is ready to log one folder."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="widefold-")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "widefold_plugins.tracking.recorder", self._scratch.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**UNLESS_SET, **os.environ, **FIXED},
            encoding="utf-8",
        )

    def record(self, folder: Path, plugins: Plugins | None = None, **names: str | None) -> str:
        """Where the run was logged, as a sentence. `names` replace those that the run was given."""
        return self.send(_request(folder, plugins or Plugins(), names))

    def send(self, request: dict[str, Any]) -> str:
        try:
            logged, complaints = self._process.communicate(json.dumps(request))
        finally:
            self.cancel()
        reason = textwrap.shorten(complaints.strip().rpartition("\n")[2], LONGEST_REASON, placeholder=" ...")
        if not logged:
            raise PluginError(f"MLflow did not log the run ({reason}).")
        if self._process.returncode:
            return f"{logged.strip()}\nIts model could not be logged as an MLflow model ({reason})."
        return logged.strip()

    def cancel(self) -> None:
        with self._scratch, self._process:
            self._process.kill()


def _request(folder: Path, plugins: Plugins, names: dict[str, str | None]) -> dict[str, Any]:
    summary = read_summary(folder)
    return {
        "folder": str(folder.resolve()),
        "summary": summary.model_dump(mode="json"),
        "experiment": names.get("experiment") or summary.tracking.experiment,
        "run_name": names.get("run_name") or summary.tracking.run_name or summary.name,
        "distributions": distributions_of((step["use"] for step in summary.model), plugins),
        "parent": _active_run(),
        "source": sys.argv[0] or "<console>",
    }


def _active_run() -> str | None:
    """That of the calling program, which has imported MLflow if it has one, or that of `mlflow run`."""
    if (mlflow := sys.modules.get("mlflow")) and (run := mlflow.active_run()):
        return run.info.run_id
    return os.environ.get("MLFLOW_RUN_ID")


class Tracker:
    _recorder: Recorder

    @hook
    def widefold_run_started(self) -> None:
        self._recorder = Recorder()

    @hook
    def widefold_run_failed(self) -> None:
        self._recorder.cancel()

    @hook
    def widefold_track_folder(self, folder: Path, experiment: str | None, run_name: str | None) -> str:
        return Recorder().record(folder, experiment=experiment, run_name=run_name)

    @hook(trylast=True)
    def widefold_run_finished(self, results: Results, plugins: Plugins) -> None:
        assert results.folder, "a tracked run has a folder"
        try:
            logger.info(self._recorder.record(results.folder, plugins))
        except PluginError as error:
            later = f"widefold track {shlex.quote(str(results.folder))}"
            logger.warning("%s The results are saved; log them with: %s", error, later)

    @hook(trylast=True)
    def widefold_evaluation_finished(self, evaluation: Evaluation) -> None:
        assert evaluation.folder, "a tracked evaluation has a folder"
        try:
            logger.info(Recorder().send({"evaluation": str(evaluation.folder.resolve())}))
        except PluginError as error:
            logger.warning("%s The results are saved.", error)
