"""Reads a column of classes, and suggests its settings."""

import re
from typing import Any

import numpy as np

from widefold.errors import InputError, listed, suggestion
from widefold.numerics.arrays import Names, Vector
from widefold.numerics.factor import Factor
from widefold.outcomes.response import Prevalence, ResponseColumn
from widefold.samples.columns import factor_of, require_value

REST = "rest"
CONTROL = re.compile(
    r".*(control|ctrl|healthy|untreated|unstimulated|placebo|vehicle|wild ?type).*|(adjacent )?normal.*"
    r"|hc|he|con|ctl|wt|dmso|mock|sham|benign|baseline|pre|before|neg(ative)?|absent|none|no|false|0"
    r"|(non|not|no) .+"
)


def read_classes(column: ResponseColumn, singled_out: str | None) -> Factor:
    response = factor_of(column.sheet, column.samples, column.name)
    if singled_out is None:
        return response
    require_value(column.sheet, column.name, singled_out)
    rest = REST if singled_out != REST else f"not {REST}"
    return Factor.of(level if level == singled_out else rest for level in response.names())


def class_named(given: str, names: tuple[str, ...]) -> str:
    """In any letter case."""
    alike = [name for name in names if name.casefold() == given.strip().casefold()]
    if not alike:
        raise InputError(
            f"there is no class {given!r}.{suggestion(given, names)} The classes are {listed(names)}."
        )
    return alike[0]


def stated_shares(prevalence: Prevalence, names: tuple[str, ...], positive: str | None) -> Vector:
    if not isinstance(prevalence, dict):
        if positive is None or not 0 < prevalence < 1:
            raise InputError(
                "the prevalence is a share between 0 and 1, or with three or more classes one for each."
            )
        return np.where(np.equal(names, positive), prevalence, 1 - prevalence)
    shares = {class_named(name, names): share for name, share in prevalence.items()}
    if len(shares) < len(names) or abs(sum(shares.values()) - 1) > 0.02 or min(shares.values()) <= 0:
        raise InputError(f"the prevalence needs a share for each of {listed(names)}, and they must sum to 1.")
    return np.array([shares[name] for name in names]) / sum(shares.values())


def class_settings(column: ResponseColumn, groups: Names) -> list[tuple[str, dict[str, Any]]]:
    """Leaves out the classes that are too small to validate, and names the control."""
    classes = factor_of(column.sheet, column.samples, column.name)
    lone = [name for code, name in enumerate(classes.levels) if len(set(groups[classes.codes == code])) < 2]
    kept = tuple(name for name in classes.levels if name not in lone)
    reason = "a class needs two samples (or groups), one to learn from and one to hold out"
    if lone and len(kept) < 2:
        raise InputError(
            f"{column.name} cannot be validated: {reason}, and there is only one in {listed(lone)}. "
            "Merge classes, or choose another --response or --group."
        )
    leaving = [(f"This leaves out {listed(lone)}, since {reason}.", {"keep": {column.name: list(kept)}})]
    return [*leaving * bool(lone), _reference(column.settings.reference, kept)]


def _reference(given: str | None, names: tuple[str, ...]) -> tuple[str, dict[str, Any]]:
    if given is not None:
        return "", {"reference": class_named(given, names)}
    controls = [name for name in names if CONTROL.fullmatch(re.sub(r"[\s_-]+", " ", name.casefold()))]
    reference = (controls or names)[0]
    return f"Effects are measured against {reference!r}. For another, give --reference.", {
        "reference": reference
    }
