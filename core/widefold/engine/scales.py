"""Follows the scale of the values through the steps, and refuses a step that cannot take it."""

from widefold.data.assay import TITLES, Assay
from widefold.data.data import Data
from widefold.errors import InputError
from widefold.stages.analysis import Analysis
from widefold.stages.method import Method
from widefold.words import joined
from widefold.workflow.schema import Workflow


def reads_counts(method: Method) -> bool:
    """Such an analysis is given the counts as they were read, of the features that the filters keep."""
    return isinstance(method, Analysis) and method.takes_scales == ("counts",)


def require_scales(workflow: Workflow, data: Data) -> None:
    """Where the evidence is split, the steps need to suit only one reading of it."""
    if not (assay := data.assay):
        return
    if (misfit := _misfit(workflow, assay.name)) and (not assay.rival or _misfit(workflow, assay.rival)):
        raise InputError(_explained(*misfit, assay))


def _misfit(workflow: Workflow, assay: str) -> tuple[Method, str, Method | None] | None:
    """The first method that may be given a scale that it does not take, that scale, and its giver."""
    first: dict[str, Method | None] = {assay: None}
    scales = first
    for step in workflow.steps:
        onward: dict[str, Method | None] = {}
        for method in step.options:
            for scale, giver in (first if reads_counts(method) else scales).items():
                if method.takes_scales and scale not in method.takes_scales:
                    return method, scale, giver
            onward |= {method.gives_scale: method} if method.gives_scale else scales
        scales = onward
    return None


def _explained(method: Method, scale: str, giver: Method | None, assay: Assay) -> str:
    takes = joined((f'"{name}"' for name in method.takes_scales), "or")
    misfit = f'{method.name} cannot take {TITLES.get(scale, scale)} ("{scale}")'
    if giver:
        return f"{misfit}, which {giver.name} gives before it. It takes {takes}. Remove one of the two."
    reason = f"as {assay.evidence}" if assay.evidence else "by the workflow's word"
    return (
        f"{misfit}, which the values are, {reason}. It takes {takes}. Change the steps: `widefold init` "
        "writes those that suit the values. If the values are something else, set `assay` under [data]."
    )
