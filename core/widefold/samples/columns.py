"""A column of the sample sheet as categories or as numbers."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Names, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.numbers import number_in
from widefold.samples.sheet import Sheet


def require_value(sheet: Sheet, name: str, value: str) -> None:
    present = sorted(set(sheet.column(name)))
    if value not in present:
        raise InputError(
            f"{sheet.source}: no sample has {name} = {value!r}.{suggestion(value, present)} "
            f"The values are {listed(present)}."
        )


def factor_of(sheet: Sheet, samples: Names, name: str) -> Factor:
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


def numbers_of(sheet: Sheet, samples: Names, name: str) -> Vector:
    texts = sheet.column(name)
    commas = [text for text in texts if "," in text]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise InputError(
            f"{sheet.source}: in {name}, the comma of {commas[0]!r} may be a decimal mark or may separate "
            "thousands. Save the numbers with a decimal point and no thousands separator."
        )
    values = np.array([number_in(text) for text in texts])
    if (faulty := np.flatnonzero(np.isnan(values))).size:
        sample, text = samples[faulty[0]], texts[faulty[0]]
        raise InputError(f"{sheet.source}: {name} of {sample!r} is {text!r}, not a number. Correct it.")
    return values


def looks_numeric(texts: Iterable[str]) -> bool:
    """One typing error must not turn a measurement into categories."""
    return bool(np.mean([bool(re.fullmatch(r"[-+\d.,eE]*\d[-+\d.,eE]*", text)) for text in texts]) > 0.8)
