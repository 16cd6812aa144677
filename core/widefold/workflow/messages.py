"""Puts pydantic's complaints into the words of a workflow file."""

from pydantic import BaseModel, ValidationError

from widefold.errors import listed, suggestion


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
        return f"{place}there is no {noun} {path[0]!r}.{suggestion(path[0], known)} {allowed}"
    if fault["type"] == "missing":
        return f"{place}the {noun} {path[0]!r} is required."
    # A union fails once for each of its members.
    depth = 2 if place else 1
    reasons = [
        f["msg"].removeprefix("Value error, ") for f in faults if f["loc"][:depth] == fault["loc"][:depth]
    ]
    allowed = ", or ".join(dict.fromkeys(reason.replace("Input should", "it should") for reason in reasons))
    return f"{place}{path[0]} = {fault['input']!r} is not valid: {allowed.rstrip('.')}."


def _section(model: type[BaseModel], name: str) -> type[BaseModel] | None:
    for field_name, field in model.model_fields.items():
        kind = field.annotation
        if name == (field.alias or field_name) and isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None
