"""Follows the scale of the values through the steps, and refuses a step that cannot take it."""

from widefold.data.assay import Assay
from widefold.errors import InputError
from widefold.stages.analysis import Analysis
from widefold.stages.method import Method
from widefold.words import joined
from widefold.workflow.schema import Workflow

Scales = dict[str, Method | None]
"""Those that the values may be on, each with the step that gave it, if any did."""


def reads_counts(method: Method) -> bool:
    """Such an analysis is given the counts as they were read, of the features that the filters keep."""
    return isinstance(method, Analysis) and method.takes_scales == ("counts",)


def require_scales(workflow: Workflow, assay: Assay | None) -> None:
    """Where the values can be read in several ways, the steps need to suit only one."""
    if not assay or not (misfit := _misfit(workflow, assay.name)):
        return
    others = [assay.rival, "log" if assay.narrow else None]
    if all(_misfit(workflow, other) for other in others if other):
        raise InputError(_explained(*misfit, assay))


def _misfit(workflow: Workflow, assay: str) -> tuple[Method, str, Method | None] | None:
    """The first method that may be given a scale that it does not take, that scale, and its giver."""
    as_read: Scales = {assay: None}
    # A model may come to use any option of a step, and an analysis uses the first.
    modelled = analysed = as_read
    for step in workflow.steps:
        for method in step.options:
            given = as_read if reads_counts(method) else modelled if step.stage.in_model else analysed
            for scale, giver in given.items():
                if method.takes_scales and scale not in method.takes_scales:
                    return method, scale, giver
        modelled = {scale: giver for m in step.options for scale, giver in _after(m, modelled).items()}
        analysed = _after(step.options[0], analysed)
    return None


def _after(method: Method, scales: Scales) -> Scales:
    return {method.gives_scale: method} if method.gives_scale else scales


def _explained(method: Method, scale: str, giver: Method | None, assay: Assay) -> str:
    takes = joined((f'"{name}"' for name in method.takes_scales), "or")
    misfit = f'{method.name} takes the scale {takes}, not "{scale}"'
    if giver:
        return f"{misfit}, which {giver.name} gives before it. Remove one of the two."
    found = (
        f"look like {assay.title}, as {assay.evidence}" if assay.evidence else f"are said to be {assay.title}"
    )
    return (
        f"{misfit}. The values {found}. Change the steps; `widefold init` writes those that suit them. "
        "If the values are something else, set `assay` under [data]."
    )
