"""What a test says of its design, in the summary and in its headline."""

from typing import Any

from widefold import counted
from widefold_plugins.solvers.linear.experiment import Experiment


def design_summary(experiment: Experiment) -> dict[str, Any]:
    design, strata = experiment.design, experiment.strata
    compared = [("between" if stratum.averaged else "within") + " groups" for stratum in strata]
    return {
        "variables": [variable.name for variable in design.tested_variables],
        "terms": [":".join(term) for term in design.tested],
        "levels": {v.name: list(v.levels) for v in design.tested_variables if v.labels},
        "coefficients": design.coefficients(design.tested),
        "adjusted_for": [":".join(t) for t in design.terms if t not in design.tested] + [*design.adjusted],
        "compared": compared if design.group else ["between samples"],
        "paired": strata[0].blocks is not None,
        "samples": len(experiment.samples.samples),
        "units": experiment.unit_count,
        "left_out": experiment.left_out.tolist(),
    }


def about_design(experiment: Experiment, summary: dict[str, Any]) -> str:
    """What a reader must know to trust the count."""
    design, about = experiment.design, ""
    if design.group and summary["paired"]:
        about += f" The test is paired, within {len(design.group.levels):,} groups."
    if summary["units"] < summary["samples"]:
        pooled = "summed" if experiment.summed else "averaged"
        about += f" The {summary['samples']:,} samples are {pooled} into {summary['units']:,} units."
    if "hidden_factors" in summary:
        about += f" It allows for {counted(summary['hidden_factors'], 'hidden factor')}."
    for variable in design.tested_variables:
        about += f" The order of {variable.name} is {', '.join(variable.levels)}." * variable.ordered
    return about + " The p-values are corrected by shuffled labels." * summary["corrected"]
