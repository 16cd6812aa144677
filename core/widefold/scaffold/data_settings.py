"""Decides the [data] section from the sample sheet."""

import re

import numpy as np

from widefold.data.data import Data
from widefold.hooks import Suggestion
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.outcome import ResponseColumn
from widefold.samples.sheet import Sheet

LIKE_A_ROLE = {
    "batch": re.compile(r"batch|site|study|cent(er|re)|cohort|platform|plate|section", re.IGNORECASE),
    "group": re.compile(r"patient|subject|donor|individual|participant|family|animal|mouse|cell.?line", re.I),
}


def data_settings(data: Data, roles: dict[str, str], response_type: str | None) -> list[Suggestion]:
    """`data` has every sample, and `roles` names the columns of the response, batch and group."""
    sheet = Sheet("the sample sheet", dict(data.sheet))
    labelled = np.flatnonzero(sheet.column(roles["response"]) != "")
    sheet = sheet.rows(labelled)
    column = ResponseColumn(sheet, data.samples[labelled], roles["response"])
    outcome = (
        OUTCOMES[response_type]
        if response_type
        else next(kind for kind in OUTCOMES.values() if kind.suits(column))
    )
    # Copies of a sample count as a group.
    groups = (
        sheet.column(roles["group"])
        if "group" in roles
        else (data.group.names() if data.group else data.samples)[labelled]
    )
    return [
        Suggestion("", roles),
        Suggestion(*outcome.first_settings(column, groups)),
        *_likely_roles(sheet, roles),
    ]


def _likely_roles(sheet: Sheet, roles: dict[str, str]) -> list[Suggestion]:
    used = {name.strip().casefold() for name in roles.values()}
    risks = {
        "batch": "batches, which can pass for a class difference",
        "group": "related samples, which flatter the score unless they stay in one fold",
    }
    return [
        Suggestion(f"Check: if the column {name!r} marks {risks[role]}, repeat init with it as --{role}.")
        for role, pattern in LIKE_A_ROLE.items()
        for name, values in sheet.columns.items()
        if role not in roles and name.casefold() not in used
        if pattern.search(name) and 1 < len(set(values)) < len(values)
    ]
