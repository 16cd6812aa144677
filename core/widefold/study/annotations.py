"""Turns the sheet's columns into the response, batches and groups that a workflow names."""

import re
import unicodedata

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Indices, Names, Vector, as_names
from widefold.numerics.factor import Factor
from widefold.samples.sheet import Sheet
from widefold.workflow.schema import DataSettings

REST = "rest"


def analysed_rows(sheet: Sheet, samples: Names, wanted: DataSettings) -> tuple[Indices, list[str]]:
    """The samples that pass `keep` and have a response, and a note on those that have none."""
    kept = np.ones(len(samples), bool)
    for name, allowed in wanted.keep.items():
        column = sheet.column(name)
        for value in allowed:
            _require_value(sheet, name, value)
        kept &= np.isin(column, as_names(allowed))
    notes = []
    if wanted.response:
        unlabelled = kept & (sheet.column(wanted.response) == "")
        kept &= ~unlabelled
        if unlabelled.any():
            left_out = samples[unlabelled]
            notes.append(f"Left out for having no {wanted.response} ({len(left_out):,}): {listed(left_out)}.")
    if kept.sum() < 3:
        raise InputError(
            f"{sheet.source}: only {kept.sum()} samples are left to analyse, and 3 are needed. "
            + (notes[0] if notes else "Check the matrix, and `keep`.")
        )
    return np.flatnonzero(kept), notes


def _require_value(sheet: Sheet, name: str, value: str) -> None:
    present = sorted(set(sheet.column(name)))
    if value not in present:
        raise InputError(
            f"{sheet.source}: no sample has {name} = {value!r}.{suggestion(value, present)} "
            f"The values are {listed(present)}."
        )


def factor(sheet: Sheet, samples: Names, name: str) -> Factor:
    """A categorical column with a value for every sample, each level spelt one way."""
    values = sheet.column(name)
    if (blank := samples[values == ""]).size:
        raise InputError(f"{sheet.source}: {name} is empty for {listed(blank)}. Fill it in.")
    column = Factor.of(values)
    spellings: dict[str, str] = {}
    for level in column.levels:
        if (first := spellings.setdefault(_plain(level), level)) != level:
            raise InputError(
                f"{sheet.source}: {name} has both {first!r} and {level!r}. "
                "Spell them alike if they are the same, or rename one if not."
            )
    return column


def _plain(level: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".0")


def classes(sheet: Sheet, samples: Names, name: str, one_vs_rest: str | None) -> Factor:
    response = factor(sheet, samples, name)
    if one_vs_rest is not None:
        _require_value(sheet, name, one_vs_rest)
        rest = REST if one_vs_rest != REST else f"not {REST}"
        response = Factor.of(level if level == one_vs_rest else rest for level in response.names())
    if len(response.levels) < 2:
        raise InputError(
            f"{sheet.source}: every sample has {name} = {response.levels[0]!r}. Two classes are needed."
        )
    if len(response.levels) > len(samples) * 0.6 and len(samples) > 5:
        raise InputError(
            f"{sheet.source}: {name} has {len(response.levels)} classes among {len(samples)} samples. "
            'If it is a number, set response_type = "numeric" under [data].'
        )
    return response


def numbers(sheet: Sheet, samples: Names, name: str) -> Vector:
    values, commas = np.empty(len(samples)), [text for text in sheet.column(name) if "," in text]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise InputError(
            f"{sheet.source}: in {name}, the comma of {commas[0]!r} may be a decimal mark or may separate "
            "thousands. Save the numbers with a decimal point and no thousands separator."
        )
    for row, text in enumerate(sheet.column(name)):
        try:
            values[row] = float(text.replace(",", "."))
        except ValueError:
            values[row] = np.nan
        if not np.isfinite(values[row]):
            raise InputError(
                f"{sheet.source}: {name} of {samples[row]!r} is {text!r}, not a number. Correct it."
            )
    if values.min() == values.max():
        raise InputError(
            f"{sheet.source}: {name} is the same for every sample. Choose a response that varies."
        )
    return values
