"""A run's results as a folder of files, and its summary read back."""

import json
from pathlib import Path
from typing import Any

from widefold.errors import InputError
from widefold.model.file import FILE_NAME, write_model
from widefold.outcomes.classes import Classes
from widefold.results.files import whole_file, write_matrix, write_table
from widefold.results.results import Results
from widefold.results.summary import FORMAT, Summary
from widefold.results.verdict import with_verdict

SUMMARY = "summary.json"


def write_results(results: Results, folder: Path) -> None:
    """The summary comes last, so a folder that has one has everything else."""
    for name, table in results.tables.items():
        write_table(table, folder / f"{name}.csv")
    if results.adjusted:
        write_matrix(results.adjusted, folder / "adjusted.tsv.gz")
    if results.model:
        with whole_file(folder / FILE_NAME) as file:
            write_model(results.model, file)
    write_summary(results.typed_summary, folder)


def write_summary(summary: Summary, folder: Path) -> None:
    with whole_file(folder / SUMMARY) as file:
        file.write(summary.model_dump_json(indent=2).encode())


def read_summary(folder: Path) -> Summary:
    """In today's format, whichever release wrote it."""
    try:
        stored = json.loads((folder / SUMMARY).read_bytes())
        if stored["format"] <= FORMAT:
            return _from_format_1(stored) if stored["format"] == 1 else Summary.model_validate(stored)
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder} holds no run's {SUMMARY}. Give the folder that a run wrote.") from None
    raise InputError(f"{folder} was written by a newer widefold. Upgrade widefold.")


def _from_format_1(stored: dict[str, Any]) -> Summary:
    """It had no verdict, and could predict only classes."""
    names, singled_out = tuple(stored["data"]["classes"]), stored["workflow"]["data"].get("one_vs_rest")
    outcome = Classes(names=names, singled_out=singled_out) if names else None
    return with_verdict(Summary.model_validate(stored | {"format": FORMAT, "outcome": outcome}))
