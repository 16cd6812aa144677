"""Puts pydantic's complaints into the words of a workflow file."""

import re

from pydantic import BaseModel, ValidationError

from widefold.errors import listed, suggestion

LONGEST_EXCERPT = 80
_HOMES = {
    "at the top of the file, above [data]": ("name", "seed"),
    "under [data]": (
        "matrix",
        "samples",
        "assay",
        "response",
        "response_type",
        "one_vs_rest",
        "reference",
        "event",
        "covariates",
        "batch",
        "group",
    ),
    "under [validate]": ("folds", "repeats", "permutations", "choose", "max_features"),
}
_TOML_HINTS = {
    r"\\": " Write a path with / for each backslash, or in single quotes.",
    "[\u2018\u2019\u201c\u201d]": " Use straight quotation marks.",
    "[\u00a0\u200b]": " It holds an invisible character: type it again.",
    r"^\[step\]": " Start each step with [[step]].",
    r"=\s*(True|False|TRUE|FALSE)\b": " Write true and false in lower case.",
    r"=\s*(?!true|false)[A-Za-z][^\"']*$": " Put text in quotation marks.",
    r"^\w+\s*:": " Write a setting as name = value.",
}


def explain(error: ValidationError, model: type[BaseModel], noun: str) -> str:
    """The first fault. A misspelt name comes first, as it is the likely cause of any other."""
    faults = error.errors(include_url=False)
    fault = min(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"]]
    place = ""
    if len(path) > 1 and (section := _section(model, path[0])):
        place, model, path = f"[{path[0]}] ", section, path[1:]
    if not path:
        return fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        known = [field.alias or name for name, field in model.model_fields.items()]
        allowed = f"Allowed: {listed(known, 30)}." if known else f"It takes no {noun}s."
        hint = _home(path[0]) or suggestion(path[0], known)
        return f"{place}there is no {noun} {path[0]!r}.{hint} {allowed}"
    if fault["type"] == "missing":
        return f"{place}the {noun} {path[0]!r} is required."
    # A union fails once for each of its members.
    depth = 2 if place else 1
    reasons = [
        f["msg"].removeprefix("Value error, ") for f in faults if f["loc"][:depth] == fault["loc"][:depth]
    ]
    allowed = ", or ".join(dict.fromkeys(reason.replace("Input should", "it should") for reason in reasons))
    return f"{place}{path[0]} = {fault['input']!r} is not valid: {allowed.rstrip('.')}."


def _home(name: str) -> str:
    """Where a setting that is out of place belongs."""
    return next((f" It belongs {home}." for home, names in _HOMES.items() if name in names), "")


def toml_hint(error: ValueError, text: str) -> str:
    """The line that TOML cannot read, and what is likely to be wrong with it."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
    hints = (hint for pattern, hint in _TOML_HINTS.items() if re.search(pattern, line))
    return f" The line is: {line[:LONGEST_EXCERPT]!r}.{next(hints, '')}" if line else ""


def _section(model: type[BaseModel], name: str) -> type[BaseModel] | None:
    for field_name, field in model.model_fields.items():
        kind = field.annotation
        if name == (field.alias or field_name) and isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None
