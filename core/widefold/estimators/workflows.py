"""Turns what an estimator wraps, with its current parameters, into a workflow."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from widefold.errors import InputError, listed, suggestion
from widefold.plugins.manager import Plugins
from widefold.stages.method import Method
from widefold.workflow.loading import parse_workflow, read_workflow
from widefold.workflow.messages import explain
from widefold.workflow.schema import DataSettings, Workflow
from widefold.workflow.steps import Step

Use = str | Workflow
"""A method's name, or a workflow."""

# The arguments of `fit` stand in for the sheet's columns.
ROLES = {"response": "y", "batch": "batch"}
# What a method needs besides its own parameters to stand alone.
EXTRA: dict[str, dict[str, Any]] = {
    "screen": {"k": None, "response_type": None},
    "size": {"screen": "screen.f", "response_type": None},
    "regress": {"response_type": None},
    "pca": {"output": "scores"},
}

TIMES = "times and events"
RESPONSE_TYPES = {"continuous": "numeric", TIMES: "survival"}
"""By scikit-learn's type of target. Any other is taken as a workflow takes it by default."""

_installed = cache(Plugins)


def as_use(given: str | Path | Sequence[Any] | Mapping[str, Any] | Workflow) -> Use:
    if isinstance(given, Workflow):
        return given
    if isinstance(given, str) and not given.endswith(".toml"):
        return given
    if isinstance(given, str | Path):
        return read_workflow(Path(given), _installed())
    if not isinstance(given, Mapping):
        given = {"step": [{"use": step} if isinstance(step, str) else step for step in given]}
    return parse_workflow({**given, "data": ROLES | dict(given.get("data", {}))}, _installed())


def default_parameters(use: Use) -> dict[str, Any]:
    if isinstance(use, Workflow):
        return {}
    method = _installed().method(use)
    fields = {name: field for name, field in method.model_fields.items() if not field.is_required()}
    own = {name: field.get_default(call_default_factory=True) for name, field in fields.items()}
    return own | EXTRA.get(method.stage, {})


def workflow_for(use: Use, parameters: Mapping[str, Any], target: str = "") -> Workflow:
    """Only the steps that make a model. `target` is scikit-learn's name for the type of `y`."""
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in parameters.items()}
    workflow = _with_changes(use, plain) if isinstance(use, Workflow) else _of_method(use, plain, target)
    steps = workflow.model_steps
    if not steps:
        raise _gives_no_model(str(workflow.steps[0]))
    return workflow.model_copy(update={"steps": steps})


def _gives_no_model(name: str) -> InputError:
    return InputError(
        f"{name} gives findings about the samples at hand and nothing to apply to new ones, so it cannot "
        "be an estimator. Run it with widefold.run, and read the results' `tests` or `clusters`."
    )


def _of_method(name: str, parameters: dict[str, Any], target: str) -> Workflow:
    method = _installed().method(name)
    if not method.stage.in_model:
        raise _gives_no_model(name)
    names = EXTRA.get(method.stage, {}).keys() - method.model_fields.keys()
    extra = {key: parameters.pop(key, None) for key in names}
    steps = [{"use": name, **parameters}]
    if extra.get("k") is not None:
        steps.append({"use": "size.top", "k": extra["k"]})
    if screen := extra.get("screen"):
        steps.insert(0, {"use": screen} if isinstance(screen, str) else screen)
    takes = _installed().method(steps[0]["use"]).responses
    likely = RESPONSE_TYPES.get(target, DataSettings().response_type)
    response_type = extra.get("response_type") or (likely if likely in takes or not takes else takes[0])
    written = {"data": ROLES | {"response_type": response_type}, "step": steps, "validate": {"repeats": 1}}
    return parse_workflow(written, _installed())


def _with_changes(workflow: Workflow, parameters: dict[str, Any]) -> Workflow:
    known = [
        f"{_prefix(method)}{field}"
        for step in workflow.steps
        for method, *_ in step.alternatives
        for field in type(method).model_fields
    ]
    if unknown := [name for name in parameters if name not in known]:
        raise InputError(
            f"the workflow has no parameter {unknown[0]!r}.{suggestion(unknown[0], known)} "
            f"It has {listed(known, 30)}."
        )
    steps = [
        Step(alternatives=tuple(tuple(_changed(m, parameters) for m in tuned) for tuned in step.alternatives))
        for step in workflow.steps
    ]
    return workflow.model_copy(update={"steps": tuple(steps)})


def _changed(method: Method, parameters: dict[str, Any]) -> Method:
    prefix = _prefix(method)
    changes = {name.removeprefix(prefix): v for name, v in parameters.items() if name.startswith(prefix)}
    try:
        return type(method)(**method.model_dump(exclude_unset=True) | changes)
    except ValidationError as error:
        raise InputError(f"{method.name}: {explain(error, type(method), 'parameter')}") from None


def _prefix(method: Method) -> str:
    return f"{method.name.replace('.', '_')}__"
