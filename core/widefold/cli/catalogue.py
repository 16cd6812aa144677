"""The methods, in their own words: for the terminal, and as the manual's method reference."""

import inspect
import json
import textwrap
from collections import defaultdict
from typing import Any

from widefold.errors import InputError
from widefold.outcomes.known import OUTCOMES
from widefold.plugins.manager import Plugins
from widefold.stages.method import Method
from widefold.stages.stage import Stage

WIDTH = 100
BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to", "exclusiveMaximum": "below"}
KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a table",
}


def overview(plugins: Plugins) -> str:
    by_stage, failures = _by_stage(plugins)
    sections = [
        "\n".join(f"{method.name:<25} {_summary(method)}" for method in methods)
        for methods in by_stage.values()
    ]
    if failures:
        sections.append("\n  ".join(["Failed to load:", *failures]))
    return "\n\n".join([*sections, "`widefold methods NAME` shows a method's parameters and advice."])


def describe(method: type[Method]) -> str:
    lines = ["Parameters:" if method.model_fields else "No parameters."]
    for name, default, allowed, meaning in _parameters(method):
        lines.append(f"  {name} = {default}  ({allowed})" if default else f"  {name}  ({allowed})")
        lines += textwrap.wrap(meaning, WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n\n".join([method.name, *_paragraphs(method), "\n".join(lines)])


def reference(plugins: Plugins) -> str:
    """In Markdown."""
    by_stage, _ = _by_stage(plugins)
    index = [
        [stage, ", ".join(f"[{m.name.partition('.')[2]}](#{m.name.replace('.', '')})" for m in methods)]
        for stage, methods in by_stage.items()
    ]
    parts = [
        "# Methods",
        "This page comes from the methods themselves: `widefold methods --markdown > docs/methods.md`.",
        _table(["stage", "methods"], index),
    ]
    for stage, methods in by_stage.items():
        parts.append(f"## {stage}")
        for method in methods:
            parts += [f"### {method.name}", *_paragraphs(method)]
            rows = [
                [f"`{name}`", value and f"`{value}`", *rest] for name, value, *rest in _parameters(method)
            ]
            parts += [_table(["parameter", "default", "values", "meaning"], rows)] if rows else []
    return "\n\n".join(parts)


def _by_stage(plugins: Plugins) -> tuple[dict[Stage, list[type[Method]]], list[str]]:
    """The methods that load, and a line for each plugin or method that does not."""
    by_stage: dict[Stage, list[type[Method]]] = defaultdict(list)
    failures = [f"{name}: {error}" for name, error in plugins.failures.items()]
    for name in plugins.method_names():
        try:
            method = plugins.method(name)
            by_stage[method.stage].append(method)
        except InputError as error:
            failures.append(str(error))
    return dict(sorted(by_stage.items(), key=lambda entry: entry[0].order)), failures


def _summary(method: type[Method]) -> str:
    return inspect.cleandoc(method.__doc__ or "").partition("\n")[0]


def _paragraphs(method: type[Method]) -> list[str]:
    kinds = " or ".join(OUTCOMES[kind].noun for kind in method.responses)
    takes = [f"Response: {kinds}."] if kinds else []
    takes += ["It accepts missing values."] if method.accepts_missing else []
    cite = method.citation and f"Cite: {method.citation}"
    return [text for text in (inspect.cleandoc(method.__doc__ or ""), " ".join(takes), cite) if text]


def _parameters(method: type[Method]) -> list[tuple[str, str, str, str]]:
    """Each one's name, default, allowed values and meaning."""
    schema, rows = method.model_json_schema(), []
    for name, field in schema["properties"].items():
        default = "" if field.get("default") in (None, [], {}) else json.dumps(field["default"])
        status = "required: " if name in schema.get("required", ()) else "" if default else "optional: "
        meaning = " ".join(field.get("description", "").split())
        rows.append((name, default, status + _allowed(field), meaning))
    return rows


def _allowed(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(_allowed(option) for option in schema["anyOf"] if option.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    bounds = [f"{word} {schema[key]:,.12g}" for key, word in BOUNDS.items() if key in schema]
    return " ".join([KINDS.get(schema.get("type", ""), "see its meaning"), *bounds])


def _table(header: list[str], rows: list[list[str]]) -> str:
    cells = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells)
