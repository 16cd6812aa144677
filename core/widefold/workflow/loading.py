"""Reads a workflow from a TOML file, or from the same structure in Python."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from widefold.errors import InputError
from widefold.plugins import Plugins
from widefold.workflow.messages import explain
from widefold.workflow.schema import Workflow
from widefold.workflow.steps import Step, parse_step

DEFAULT_SIZE_RULE = {"use": "size.hard"}


def read_workflow(path: Path, plugins: Plugins) -> Workflow:
    """The workflow in a file, its data paths taken relative to that file."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        workflow = parse_workflow({"name": path.stem, **written}, plugins)
    except OSError as error:
        raise InputError(f"{path}: cannot be opened: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    files = {name: getattr(workflow.data, name) for name in ("matrix", "samples")}
    return with_files(
        workflow, **{name: file and path.parent / file.expanduser() for name, file in files.items()}
    )


def with_files(workflow: Workflow, **files: Path | None) -> Workflow:
    """The same workflow on other files; None keeps the one it has."""
    given = {name: file.resolve() for name, file in files.items() if file}
    return workflow.model_copy(update={"data": workflow.data.model_copy(update=given)})


def parse_workflow(written: Mapping[str, Any], plugins: Plugins) -> Workflow:
    entries = written.get("step")
    if not isinstance(entries, list) or not entries:
        raise InputError(
            'there are no steps. Start each with the line [[step]], then use = "screen.f" or the like.'
        )
    steps = [_numbered_step(number, entry, plugins) for number, entry in enumerate(entries, start=1)]
    stages = [step.stage for step in steps]
    if "screen" in stages and "size" not in stages:
        steps.insert(stages.index("screen") + 1, parse_step(DEFAULT_SIZE_RULE, plugins))
    try:
        return Workflow.model_validate({**written, "step": steps})
    except ValidationError as error:
        raise InputError(explain(error, Workflow, "setting")) from None


def _numbered_step(number: int, written: object, plugins: Plugins) -> Step:
    try:
        return parse_step(written, plugins)
    except InputError as error:
        raise InputError(f"step {number}: {error}") from None
