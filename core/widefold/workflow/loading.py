"""Reads a workflow from a TOML file, or from the same structure in Python."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from widefold.errors import InputError
from widefold.plugins.manager import Plugins
from widefold.stages.analysis import Analysis
from widefold.workflow.messages import explain, toml_hint
from widefold.workflow.reading import PATHS
from widefold.workflow.schema import Workflow
from widefold.workflow.steps import Step, parse_step

DEFAULT_SIZE_RULE = {"use": "size.hard"}
LONGEST_FILE = 1_000_000


def read_workflow(path: Path, plugins: Plugins) -> Workflow:
    """The workflow in a file, its paths taken relative to that file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LONGEST_FILE + 1)
        if len(text) > LONGEST_FILE:
            raise InputError(f"is past the limit of {LONGEST_FILE:,} characters. Is this a workflow?")
        workflow = parse_workflow({"name": path.stem, **tomllib.loads(text)}, plugins)
    except OSError as error:
        raise InputError(f"{path}: cannot be opened: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML: {error}.{toml_hint(error, text)}") from None
    except RecursionError:
        raise InputError(f"{path}: its brackets are nested too deeply. Is this a workflow?") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return _located(workflow, path.parent, **{role: getattr(workflow.data, role) for role in PATHS})


def with_files(workflow: Workflow, **files: Path | None) -> Workflow:
    """The same workflow on other files; None keeps the one it has."""
    return _located(workflow, Path(), **files)


def _located(workflow: Workflow, folder: Path, **files: Path | tuple[Path, ...] | None) -> Workflow:
    def locate(file: Path) -> Path:
        # A link keeps its own name, which tells its format and its companion files.
        file = folder / os.path.expanduser(file)  # noqa: PTH111  (pathlib's raises for an unknown user)
        return file.parent.resolve() / file.name

    def located(step: Step) -> Step:
        if not isinstance(method := step.options[0], Analysis):
            return step
        own = {name: locate(file) for name, file in method.files.items()}
        return Step(alternatives=((method.model_copy(update=own),),))

    given = {
        role: tuple(map(locate, file)) if isinstance(file, tuple) else locate(file)
        for role, file in files.items()
        if file
    }
    data, steps = workflow.data.model_copy(update=given), tuple(map(located, workflow.steps))
    return workflow.model_copy(update={"data": data, "steps": steps})


def parse_workflow(written: Mapping[str, Any], plugins: Plugins) -> Workflow:
    entries = written.get("step")
    if not isinstance(entries, list) or not entries:
        misspelt = [name for name in written if name != "step" and name.casefold().startswith("step")]
        raise InputError(
            (f"there is no setting {misspelt[0]!r}." if misspelt else "there are no steps.")
            + ' Start each step with the line [[step]], then use = "screen.f" or the like.'
        )
    steps = [_numbered_step(number, entry, plugins) for number, entry in enumerate(entries, start=1)]
    stages: list[str] = [step.stage for step in steps]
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
