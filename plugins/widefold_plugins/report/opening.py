"""The opening of the report: the verdict, and what else the run found."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from widefold import counted, findings_lead, joined, remarks
from widefold_plugins.report.elements import Element, Note, Text, Tile
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import heading_of

UNNAMED = "workflow"
MOST_SIGNIFICANT = 5
STABLE = 0.5
LEADERS, JUDGED = 3, 20


def title(run: Run) -> str:
    """The workflow's name, unless that is the one that they all start with."""
    roles = run.roles
    if run.summary.name != UNNAMED or not roles.response:
        return run.summary.name
    compared = ": {1} against {0}".format(*run.levels) if len(run.levels) == 2 else ""
    return f"A study of {'survival' if roles.event else roles.response}{compared}"


def leading_findings(run: Run) -> Iterator[Element]:
    if not findings_lead(run.results):
        return
    (method, found), *others = run.analyses
    headline, stop, rest = found.headline.partition(". ")
    yield Text(headline + stop.strip(), "supported" if found.figures.get("called") else "doubtful")
    table = run.tables.get(found.table or "", {})
    if {"feature", "p"} <= table.keys() and (count := min(found.figures.get("called", 0), MOST_SIGNIFICANT)):
        rest += f" The most significant: {joined(run.labels(table['feature'][:count]))}."
    yield Text(f"This is by {method.in_words()}. {rest}")
    yield from (Text(f"{heading_of(method)}: {found.headline}") for method, found in others)


def conclusion(run: Run) -> Iterator[Element]:
    if verdict := run.summary.verdict:
        style: Literal["supported", "doubtful"] = "supported" if verdict.supported else "doubtful"
        yield Text(verdict.headline, "heading" if findings_lead(run.results) else style)
        yield Text(verdict.explanation)


def scores(run: Run) -> Iterator[Element]:
    summary = run.summary
    for measure in summary.measures:
        estimate = summary.estimate(measure.name)
        yield Tile(measure.title, f"{estimate.value:z.2f}", f"95% interval {estimate.span()}")
    if gain := summary.gain:
        yield Tile(
            "Gain over covariates", f"{gain.value:z.2f}", f"95% interval {gain.low:z.2f} to {gain.high:z.2f}"
        )
    if (p := summary.permutation_p) is not None:
        yield Tile("Permutation p", f"{p:.3g}", f"from {counted(len(summary.permutation_scores), 'shuffle')}")


def other_findings(run: Run) -> Iterator[Element]:
    if (size := run.summary.signature_size) is not None:
        yield Text(_signature(run, size))
        if (
            size
            and not run.summary.verdict
            and (sizing := run.step("size"))
            and not sizing.method.controls_errors
        ):
            yield Text("A screen ranks features even in pure noise, so the list is not in itself evidence.")
    for method, found in [] if findings_lead(run.results) else run.analyses:
        yield Text(f"{heading_of(method)}: {found.headline}")
    yield from map(Text, remarks(run.results))


def _signature(run: Run, size: int) -> str:
    if not run.signature.size:
        return f"The final model uses {counted(size, 'feature')}." if size else "No feature is selected."
    table = run.tables["features"]
    leaders = joined(run.labels(table["feature"][run.signature[:LEADERS]]))
    opening = (
        f"The signature has {counted(size, 'feature')}{', led by' if size > LEADERS else ':'} {leaders}."
    )
    if np.isnan(recurring := table["stability"][run.signature[:JUDGED]].mean()):
        return opening
    which = f"its first {JUDGED}" if size > JUDGED else "them"
    caution = " Expect it to choose a largely different list." if recurring < STABLE else ""
    return f"{opening} About {recurring:.0%} of {which} would recur in another study.{caution}"


def warnings(run: Run) -> Iterator[Element]:
    return map(Note, run.results.warnings)
