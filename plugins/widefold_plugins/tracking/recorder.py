"""The process that logs one run's folder, whose path it reads from its input."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from widefold_plugins.tracking.entries import log_files, start_run
from widefold_plugins.tracking.store import prepared_store

PATIENCE_SECONDS = 3.0
# Retrying a dead connection takes less processor time than this; any real work takes more.
IDLE_SECONDS = 0.03


@contextmanager
def _ending_if_stalled() -> Iterator[None]:
    """Ends the process if it does nothing but wait. A slow machine is not a failure."""
    finished = threading.Event()

    def watch() -> None:
        worked, since = time.process_time(), time.monotonic()
        while not finished.wait(PATIENCE_SECONDS / 10):
            if time.process_time() - worked > IDLE_SECONDS:
                worked, since = time.process_time(), time.monotonic()
            elif time.monotonic() - since > PATIENCE_SECONDS:
                print("\nthe tracking store does not answer", file=sys.stderr, flush=True)
                os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def record(folder: Path) -> str:
    uri, how_to_look = prepared_store()
    with _ending_if_stalled():
        client, run_id = start_run(uri, folder)
    log_files(client, run_id, folder)
    return f"Logged to MLflow as run {run_id}.{how_to_look}"


if __name__ == "__main__" and (request := sys.stdin.read()):
    try:
        print(record(Path(json.loads(request))))
    except Exception as error:
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
