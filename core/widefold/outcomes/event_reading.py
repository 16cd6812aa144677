"""Tells events from censoring in a status column, however it is coded."""

import re

import numpy as np

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Mask
from widefold.outcomes.response import ResponseColumn
from widefold.samples.columns import factor_of, looks_numeric

EVENT = re.compile(
    r"dead|deceased|died|death|event|relapsed?|recurred(/progressed)?|recurrence|progress(ed|ion)|metastasis"
)
CENSORED = re.compile(r"alive|living|censored|none|(no|not|without) .+|.+ ?free")
FLAGS = {
    "1": True,
    "true": True,
    "t": True,
    "yes": True,
    "y": True,
    "0": False,
    "false": False,
    "f": False,
    "no": False,
    "n": False,
}
INVERTING = re.compile(r"cens|cnsr|alive|living|survived|free", re.IGNORECASE)
"""In a column's name: 1 may then stand for no event."""
TIME = re.compile(
    r"time|month|day|year|week|surviv|follow|(^|[\W_])(os|pfs|rfs|dfs|dss|efs|dmfs|ttp|fu)($|[\W_])", re.I
)
STATUS = re.compile(
    r"status|event|dead|death|died|cens|cnsr|vital|relapse|recur|progress|(^|_)(os|pfs|rfs|dfs)$", re.I
)


def read_events(column: ResponseColumn) -> Mask:
    sheet, name, stated = column.sheet, column.settings.event, column.settings.event_value
    if name is None:
        raise InputError(
            'survival needs the column that says who had the event: event = "COLUMN", or --event.'
        )
    status = factor_of(sheet, column.samples, name)
    if stated is not None:
        meanings: list[bool | None] = [_plain(level) == _plain(stated) for level in status.levels]
    else:
        meanings = [_meaning(level, name) for level in status.levels]
    if None in meanings:
        raise InputError(
            f"{sheet.source}: {name} holds {listed(status.levels)}, and it is not clear which is the event. "
            'Say so with event_value = "VALUE" under [data], or --event-value. All others count as censored.'
        )
    if not any(meanings):
        raise InputError(
            f"{sheet.source}: {name} holds {listed(status.levels)}, so there are no events to learn from. "
            'If one of these is the event, set event_value = "VALUE" under [data], or --event-value.'
        )
    return np.array(meanings, bool)[status.codes]


def _plain(level: str) -> str:
    return re.sub(r"[\s_-]+", " ", level.casefold()).strip().removesuffix(".0")


def _meaning(level: str, column_name: str) -> bool | None:
    """cBioPortal's 1:DECEASED goes by its word."""
    word = _plain(level.rpartition(":")[2])
    if EVENT.fullmatch(word) or CENSORED.fullmatch(word):
        return not CENSORED.fullmatch(word)
    return None if INVERTING.search(column_name) else FLAGS.get(word)


def likely_status(column: ResponseColumn) -> str | None:
    """The column that says who was censored, if the response looks like a follow-up time."""
    sheet, times = column.sheet, column.sheet.column(column.name)
    if not (TIME.search(column.name) and looks_numeric(times) and len(set(times)) > 5):
        return None
    others = (name for name in sheet.columns if name != sheet.spelling(column.name) and STATUS.search(name))
    return next((name for name in others if 2 <= len(set(sheet.column(name)) - {""}) <= 3), None)
