"""A run's folder, which belongs to one run and is never overwritten by another."""

import glob
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from widefold.engine import checkpoint
from widefold.engine.checkpoint import Checkpoint
from widefold.errors import InputError, PluginError
from widefold.model.file import FILE_NAME, write_model
from widefold.results.files import whole_file, write_matrix, write_table
from widefold.results.results import Results

logger = logging.getLogger("widefold")

LOCK = ".running"
SUMMARY = "summary.json"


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
        progress = Checkpoint(folder, None if resumed else _finished_summary(folder))
        try:
            yield progress
        except BaseException as error:
            would_recur = isinstance(error, InputError | PluginError)
            progress.close(discard=would_recur and not resumed and not any(folder.glob("[!.]*")))
            if not would_recur and (folder / checkpoint.FILE_NAME).exists():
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


def _finished_summary(folder: Path) -> dict[str, Any] | None:
    if not (folder / SUMMARY).exists():
        return None
    with suppress(ValueError, LookupError, TypeError):
        if (summary := json.loads((folder / SUMMARY).read_bytes()))["complete"]:
            return summary
    raise InputError(f"{folder} has no checkpoint to resume from. Start anew with another --out.")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be used for results: {error.strerror}. Choose another --out."
        ) from None


def write_results(results: Results, folder: Path) -> None:
    """The summary comes last, so a folder that has one has everything else."""
    for name, table in results.tables.items():
        write_table(table, folder / f"{name}.csv")
    if results.adjusted:
        write_matrix(results.adjusted, folder / "adjusted.tsv.gz")
    if results.model:
        with whole_file(folder / FILE_NAME) as file:
            write_model(results.model, file)
    write_summary(results.summary, folder)


def write_summary(summary: dict[str, Any], folder: Path) -> None:
    with whole_file(folder / SUMMARY) as file:
        file.write(json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False).encode())
