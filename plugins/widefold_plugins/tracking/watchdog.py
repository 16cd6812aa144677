"""Notices when this process does nothing but wait. A slow machine or a slow upload is no failure."""

import os
import threading
import time
from collections.abc import Callable

import psutil

POLL_SECONDS = 0.25
# Retrying a dead connection takes less than either of these; any real work takes more of one.
IDLE_SECONDS, IDLE_BYTES = 0.03, 2**15


def watch(seconds: float, stalled: Callable[[], None]) -> None:
    """Call `stalled`, from another thread, after so many seconds without work."""
    patience = max(float(os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT") or 0), seconds)

    def wait_for_idleness() -> None:
        seconds, size, since = _seconds_worked(), _bytes_read(), time.monotonic()
        while time.monotonic() - since < patience:
            time.sleep(POLL_SECONDS)
            if _seconds_worked() - seconds > IDLE_SECONDS or _bytes_read() - size > IDLE_BYTES:
                seconds, size, since = _seconds_worked(), _bytes_read(), time.monotonic()
        stalled()

    threading.Thread(target=wait_for_idleness, daemon=True).start()


def _seconds_worked() -> float:
    """By the other threads."""
    return time.process_time() - time.thread_time()


def _bytes_read() -> int:
    """An upload reads its file as fast as the server takes it. macOS keeps no such count."""
    if psutil.MACOS:
        return 0
    counters = psutil.Process().io_counters()
    return getattr(counters, "read_chars", counters.read_bytes)
