"""Claims a run's folder, which belongs to one run and is never overwritten by another."""

import glob
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from widefold.engine import checkpoint
from widefold.engine.checkpoint import Checkpoint
from widefold.errors import InputError, PluginError
from widefold.results.folder import SUMMARY, read_summary
from widefold.results.summary import Summary

logger = logging.getLogger("widefold")

LOCK = ".running"


def new_folder(name: str) -> Path:
    """A folder under runs/ that no other run has."""
    stem = f"{Path(name).name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with _explained(folder), suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


def unfinished_folder(name: str) -> Path:
    """The folder under runs/ of this workflow's latest unfinished run."""
    checkpoints = Path("runs").glob(f"{glob.escape(Path(name).name)}-{'[0-9]' * 8}-*/{checkpoint.FILE_NAME}")
    if (latest := max(checkpoints, key=lambda path: path.stat().st_mtime, default=None)) is None:
        raise InputError(f"runs/ holds no unfinished run of {name!r}. Name its folder with --out.")
    return latest.parent


@contextmanager
def run_folder(folder: Path | None, resume: bool) -> Iterator[Checkpoint]:
    """The checkpoint of a claimed folder. It outlives the run only if there is something to resume."""
    if folder is None:
        yield Checkpoint(None)
        return
    with _claimed(folder, resume):
        resumed = (folder / checkpoint.FILE_NAME).exists()
        progress = Checkpoint(folder)
        try:
            yield progress
        except BaseException as error:
            would_recur = isinstance(error, InputError | PluginError)
            worthless = would_recur and not resumed and not any(folder.glob("[!.]*"))
            progress.close(discard=worthless)
            if progress.begun and not worthless:
                logger.warning("Stopped. To go on, repeat the command with --resume --out %s", folder)
            raise
        progress.close(discard=True)


@contextmanager
def _claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Holds a folder for one run, and removes it again if the run leaves nothing in it."""
    lock = FileLock(folder / LOCK)
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is writing to {folder}. Choose another --out.") from None
    try:
        _require_usable(folder, resume)
        yield
    finally:
        (folder / LOCK).unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):
            folder.rmdir()


def _require_usable(folder: Path, resume: bool) -> None:
    held = {path.name for path in folder.iterdir()} - {LOCK}
    if resume and held & {checkpoint.FILE_NAME, SUMMARY}:
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
    elif checkpoint.FILE_NAME in held:
        raise InputError(
            f"{folder} holds an unfinished run. Finish it with --resume, or choose another --out."
        )
    elif held:
        raise InputError(f"{folder} already holds files, which are never overwritten. Choose another --out.")


def finished_run(folder: Path | None) -> Summary | None:
    """The summary of a claimed folder, if it has one and nothing to resume from."""
    if folder is None or (folder / checkpoint.FILE_NAME).exists() or not (folder / SUMMARY).exists():
        return None
    if not (summary := read_summary(folder)).complete:
        raise InputError(f"{folder} has no checkpoint to resume from. Start anew with another --out.")
    return summary


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be used for results: {error.strerror}. Choose another --out."
        ) from None
