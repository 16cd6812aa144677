"""What a run would find wrong before its first fit, and what it would go on to do."""

import re
import textwrap
from collections.abc import Iterator

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.plan import checked_plan, planned_fits
from widefold.plugins.manager import Plugins
from widefold.stages.caller import Caller, require_complete
from widefold.study.loading import Given, load_study
from widefold.study.overview import overview
from widefold.workflow.schema import Workflow

WIDTH, HEADING_WIDTH = 100, 21
# These accept missing values only to pass them on.
LEAVE_GAPS = ("normalize.log", "normalize.standardize")


def check_workflow(workflow: Workflow, plugins: Plugins) -> Iterator[str]:
    """Describes the study and then the plan, a paragraph at a time. Raises InputError where a run would."""
    study = load_study(workflow, plugins, Given())
    yield _table(overview(study))
    methods = workflow.methods
    Caller().check(methods, study.data)
    if first := next((method for method in methods if method.name not in LEAVE_GAPS), None):
        require_complete(first, study.data)
    plan, notes = _plan(workflow, study.data)
    yield _table(plan)
    if study.data.has_missing and not any(method.name == "normalize.impute" for method in methods):
        notes.append("There are missing values and no normalize.impute step. Most methods refuse them.")
    for note in study.notes + notes:
        yield textwrap.fill(f"Warning: {note}", WIDTH, subsequent_indent="  ")


def _plan(workflow: Workflow, data: Data) -> tuple[dict[str, str], list[str]]:
    grid, wanted = Grid.of(workflow), workflow.validation
    steps = [
        f"{number}. {step} ({len(step.options):,} candidates)"
        if len(step.options) > 1
        else f"{number}. {step.options[0]}"
        for number, step in enumerate(workflow.steps, start=1)
    ]
    facts = {"Steps": "\n".join(steps)}
    if not grid.classifiers and not grid.screens:
        return facts | {"Fits": "1, on all samples"}, []
    plan, notes = checked_plan(data, grid, wanted)
    repeats, folds = len(plan.splits), len(plan.folds) // len(plan.splits)
    return facts | {
        "Folds": f"{folds:,}, repeated {repeats:,} times" if repeats > 1 else f"{folds:,}",
        "Permutations": f"{wanted.permutations:,}" if grid.classifiers else "none, as there is no classifier",
        "Fits": f"{planned_fits(plan, grid, wanted.permutations):,}, and the final one on all samples",
    }, notes


def _table(facts: dict[str, str]) -> str:
    rows = (heading.ljust(HEADING_WIDTH) + text for heading, text in facts.items())
    table = "\n".join(row.replace("\n", "\n" + " " * HEADING_WIDTH) for row in rows)
    # Names may hold characters that a terminal would obey.
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", table)
