"""Methods and whole workflows as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from widefold.estimators.adapters import (
    Adapter,
    ClassifierAdapter,
    RegressorAdapter,
    SelectorAdapter,
    TransformerAdapter,
)
from widefold.estimators.workflows import as_use, default_parameters, workflow_for
from widefold.workflow.schema import Workflow


def estimator(
    use: str | Path | Sequence[Any] | Mapping[str, Any] | Workflow, /, **parameters: Any
) -> Adapter:
    """A method, by name, or a workflow: a file, a dictionary or a list of steps.

    What ends in a classifier or a regressor is one, a lone screen or size rule is a selector, and
    anything else is a transformer. A method takes its own parameters, a screen also `k`, and a size
    rule also `screen`. A workflow takes those of its steps, as in `size_top__k`.
    """
    wrapped = as_use(use)
    parameters = default_parameters(wrapped) | parameters
    stages = [step.stage for step in workflow_for(wrapped, parameters).steps]
    if "classify" in stages:
        return ClassifierAdapter(wrapped, **parameters)
    if "regress" in stages:
        return RegressorAdapter(wrapped, **parameters)
    return (SelectorAdapter if stages == ["screen", "size"] else TransformerAdapter)(wrapped, **parameters)
