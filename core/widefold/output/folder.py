"""A run's folder, which belongs to one run and is never overwritten by another."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from widefold.errors import InputError
from widefold.model_file import FILE_NAME, write_model
from widefold.output.files import whole_file, write_matrix, write_table
from widefold.results import Results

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


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Holds an empty folder for one run, and removes it again if the run writes nothing."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(
                f"{folder} already holds files, which are never overwritten. Choose another --out."
            )
        (folder / LOCK).touch(exist_ok=False)
    try:
        yield
    finally:
        (folder / LOCK).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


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
