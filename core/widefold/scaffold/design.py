"""Decides the [data] section from the sample sheet."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.numerics.arrays import Names
from widefold.samples.sheet import Sheet
from widefold.stages.method import ResponseType
from widefold.study import annotations

MOST_NUMBERED_CLASSES = 10
SMALLEST_USUAL_CLASS = 3
LIKE_A_ROLE = {
    "batch": re.compile(r"batch|site|study|cent(er|re)|cohort|platform|plate|section", re.IGNORECASE),
    "group": re.compile(r"patient|subject|donor|individual|participant|family|animal|mouse|cell.?line", re.I),
}


@dataclass(frozen=True)
class Block:
    """Settings of a workflow file, and the reason for them. With no settings it is a remark."""

    why: str
    settings: dict[str, Any]


def data_blocks(data: Data, roles: dict[str, str], response_type: ResponseType | None) -> list[Block]:
    """`data` has every sample, and `roles` names the columns of the response, batch and group."""
    sheet, column = Sheet("the sample sheet", dict(data.sheet)), roles["response"]
    labelled = np.flatnonzero(sheet.column(column) != "")
    sheet, samples = sheet.rows(labelled), data.samples[labelled]
    blocks = [Block("", roles)]
    if response_type == "numeric" or (response_type is None and _is_measurement(sheet, samples, column)):
        why = (
            f"{column!r} is taken as a number. If it names classes, repeat init with --response-type classes."
        )
        blocks.append(Block(why, {"response_type": "numeric"}))
    else:
        # Copies of a sample count as a group.
        own = (data.group.names() if data.group else data.samples)[labelled]
        units = sheet.column(roles["group"]) if "group" in roles else own
        blocks += _without_lone_classes(sheet, samples, column, units)
    return blocks + _likely_roles(sheet, roles)


def _is_measurement(sheet: Sheet, samples: Names, column: str) -> bool:
    """Numbers with many distinct values. A few that repeat, such as 0 and 1 or doses, are classes."""
    distinct = len(set(sheet.column(column)))
    if distinct <= max(2, min(MOST_NUMBERED_CLASSES, len(samples) / SMALLEST_USUAL_CLASS)):
        return False
    try:
        annotations.numbers(sheet, samples, column)
    except InputError:
        # One typing error must not turn a measurement into classes.
        if np.mean([bool(re.fullmatch(r"[-+\d.,eE]+", text)) for text in sheet.column(column)]) > 0.8:
            raise
        return False
    return True


def _without_lone_classes(sheet: Sheet, samples: Names, column: str, units: Names) -> list[Block]:
    classes = annotations.factor(sheet, samples, column)
    lone = [name for code, name in enumerate(classes.levels) if len(set(units[classes.codes == code])) < 2]
    if not lone:
        return []
    kept = [name for name in classes.levels if name not in lone]
    reason = "a class needs two samples (or groups), one to learn from and one to hold out"
    if len(kept) < 2:
        raise InputError(
            f"{column} cannot be validated: {reason}, and there is only one in {listed(lone)}. "
            "Merge classes, or choose another --response or --group."
        )
    return [Block(f"This leaves out {listed(lone)}, since {reason}.", {"keep": {column: kept}})]


def _likely_roles(sheet: Sheet, roles: dict[str, str]) -> list[Block]:
    used = {name.strip().casefold() for name in roles.values()}
    risks = {
        "batch": "batches, which can pass for a class difference",
        "group": "related samples, which flatter the score unless they stay in one fold",
    }
    return [
        Block(f"Check: if the column {name!r} marks {risks[role]}, repeat init with it as --{role}.", {})
        for role, pattern in LIKE_A_ROLE.items()
        for name, values in sheet.columns.items()
        if role not in roles and name.casefold() not in used
        if pattern.search(name) and 1 < len(set(values)) < len(values)
    ]
