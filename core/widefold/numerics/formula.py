"""Reads a design formula as a list of terms."""

import re
from collections.abc import Collection
from functools import lru_cache

from widefold.errors import InputError, listed, suggestion

Term = tuple[str, ...]
"""The columns whose interaction it is; one column for a main effect."""

NAME = re.compile(r"`([^`]+)`|([\w.]+)")
PLAIN = re.compile(r"(?:v\d+(?! *[(v\d])|[-+*:/() ])+")
MOST_NAMES = 20
MOST_CROSSINGS = 6
RULE = "A formula holds only column names, + * : / - and brackets; put a name with spaces in `backticks`."


def column_name(name: str, known: Collection[str]) -> str:
    """The column that the user means, in any letter case."""
    matches = [column for column in known if column.casefold() == name.strip().casefold()]
    if name not in known and len(matches) != 1:
        raise InputError(
            f"there is no column {name!r}.{suggestion(name, known)} The columns are {listed(known, 20)}."
        )
    return name if name in known else matches[0]


@lru_cache
def parse_formula(formula: str, columns: tuple[str, ...]) -> tuple[Term, ...]:
    """Main effects first, without the intercept, which every model has."""
    written = [quoted or bare for quoted, bare in NAME.findall(formula)]
    # The library evaluates what it does not know as Python, so it sees none of the user's words.
    in_any_case = {column.casefold(): column for column in columns}
    meant = [name if name in columns else in_any_case.get(name.strip().casefold(), name) for name in written]
    masked = NAME.sub(lambda name: f"v{meant.index(meant[written.index(name[1] or name[2])])}", formula)
    masked = " ".join(masked.split()).removeprefix("~")
    if not PLAIN.fullmatch(masked):
        raise InputError(f"{formula!r} is not a design. {RULE}")
    if len(written) > MOST_NAMES or masked.count("*") > MOST_CROSSINGS:
        raise InputError(f"the design is past the limit of {MOST_NAMES} names or {MOST_CROSSINGS} of *.")
    if {"0", "1"} & set(written) - set(columns):
        raise InputError(f"the intercept is always in the model. Take the number out of {formula!r}.")
    names = {f"v{at}": column_name(name, columns) for at, name in enumerate(written)}

    from formulaic import Formula  # type: ignore[import-untyped]
    from formulaic.errors import FormulaicError  # type: ignore[import-untyped]

    try:
        parsed = [[factor.expr for factor in term.factors] for term in Formula(masked) if term.degree]
    except FormulaicError:
        raise InputError(
            f"{formula!r} is not a design: an operator or a bracket lacks its partner."
        ) from None
    terms = [tuple(dict.fromkeys(names[factor] for factor in term)) for term in parsed]
    if not terms:
        raise InputError(f"{formula!r} leaves no term. Name a column.")
    return tuple({frozenset(term): term for term in terms}.values())
