"""The methods, in their own words."""

import inspect
import json
import textwrap

from widefold.errors import InputError
from widefold.plugins import Plugins
from widefold.stages.method import Method
from widefold.workflow.steps import STAGES


def overview(plugins: Plugins) -> str:
    by_stage: dict[str, list[str]] = {stage: [] for stage in STAGES}
    failures = [f"{name}: {error}" for name, error in plugins.failures.items()]
    for name in plugins.method_names():
        try:
            method = plugins.method(name)
            by_stage[method.stage].append(f"{name:<26}{advice(method).partition(chr(10))[0]}")
        except InputError as error:
            failures.append(str(error))
    sections = ["\n".join(lines) for lines in by_stage.values() if lines]
    if failures:
        sections.append("\n  ".join(["Failed to load:", *failures]))
    return "\n\n".join([*sections, "`widefold methods NAME` shows a method's parameters and advice."])


def describe(method: type[Method]) -> str:
    lines = [method.name, "", advice(method), "", "Parameters:" if method.model_fields else "No parameters."]
    for name, field in method.model_fields.items():
        default = "(required)" if field.is_required() else f"= {json.dumps(field.default, default=str)}"
        meaning = " ".join((field.description or "").split())
        lines += [f"  {name} {default.replace('= null', '(optional)')}"]
        lines += textwrap.wrap(meaning, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join([*lines, "", f"Cite: {method.citation}"] if method.citation else lines)


def advice(method: type[Method]) -> str:
    return inspect.cleandoc(method.__doc__ or "")
