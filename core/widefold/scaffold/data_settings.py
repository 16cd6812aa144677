"""Decides the [data] section from the sample sheet."""

import re
from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError
from widefold.hooks import Suggestion
from widefold.outcomes.known import OUTCOMES
from widefold.outcomes.response import ResponseColumn, ResponseSettings
from widefold.samples.sheet import Sheet
from widefold.workflow.settings import as_list

ROLES = ("response", "covariates", "batch", "group")
LIKE_A_ROLE = {
    "batch": re.compile(r"batch|site|study|cent(er|re)|cohort|platform|plate|section", re.IGNORECASE),
    "group": re.compile(r"patient|subject|donor|individual|participant|family|animal|mouse|cell.?line", re.I),
}


def data_settings(
    data: Data, roles: dict[str, Any], response_type: str | None, given: ResponseSettings
) -> list[Suggestion]:
    """`data` has every sample, and `roles` names the columns of the response, covariates, batch and group."""
    sheet = Sheet("the sample sheet", dict(data.sheet))
    labelled = np.flatnonzero(
        np.all([sheet.column(name) != "" for name in (roles["response"], given.event) if name], axis=0)
    )
    sheet = sheet.rows(labelled)
    column = ResponseColumn(sheet, data.samples[labelled], roles["response"], given)
    outcome = (
        OUTCOMES[response_type]
        if response_type
        else next(kind for kind in OUTCOMES.values() if kind.suits(column))
    )
    if unsuited := given.model_dump(exclude_none=True).keys() - outcome.settings:
        option = min(unsuited).replace("_", "-")
        raise InputError(
            f"--{option} does not suit a response that is {outcome.noun}. Remove it, or give --response-type."
        )
    # Copies of a sample count as a group.
    groups = (
        sheet.column(roles["group"])
        if "group" in roles
        else (data.group.names() if data.group else data.samples)[labelled]
    )
    return [
        Suggestion("", roles),
        *(Suggestion(*entry) for entry in outcome.first_settings(column, groups)),
        *_likely_roles(sheet, roles),
    ]


def _likely_roles(sheet: Sheet, roles: dict[str, Any]) -> list[Suggestion]:
    used = {name.strip().casefold() for names in roles.values() for name in as_list(names)}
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
