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
from pathlib import Path

from widefold import PluginError, Results, hook

logger = logging.getLogger("widefold")

FIXED = {"MLFLOW_DISABLE_TELEMETRY": "true", "PYTHONIOENCODING": "utf-8"}
UNLESS_SET = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}


class Recorder:
    """A process that is ready to log one folder."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "widefold_plugins.tracking.recorder"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**UNLESS_SET, **os.environ, **FIXED},
            encoding="utf-8",
        )

    def record(self, folder: Path) -> str:
        """Where the run was logged, as a sentence."""
        try:
            said, complaints = self._process.communicate(json.dumps(str(folder.resolve())))
        finally:
            self.cancel()
        if self._process.returncode:
            raise PluginError(f"MLflow did not log the run ({_last_line(complaints)[:300]}).")
        return _last_line(said)

    def cancel(self) -> None:
        with self._process:
            self._process.kill()


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


class Tracker:
    _recorder: Recorder

    @hook
    def widefold_run_started(self) -> None:
        self._recorder = Recorder()

    @hook
    def widefold_run_failed(self) -> None:
        self._recorder.cancel()

    @hook
    def widefold_track(self, folder: Path) -> str:
        return Recorder().record(folder)

    @hook(trylast=True)
    def widefold_run_finished(self, results: Results) -> None:
        assert results.folder, "a tracked run has a folder"
        try:
            logger.info(self._recorder.record(results.folder))
        except PluginError as error:
            later = f"widefold track {shlex.quote(str(results.folder))}"
            logger.warning("%s The results are saved; log them with: %s", error, later)
