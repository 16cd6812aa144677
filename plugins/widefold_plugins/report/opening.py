"""The opening of the report: the verdict, and what else the run found."""

from collections.abc import Iterator

import numpy as np

from widefold import counted, joined, remarks
from widefold_plugins.report.elements import Element, Note, Text, Tile
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import heading_of

STABLE = 0.5
LEADERS, JUDGED = 3, 20


def conclusion(run: Run) -> Iterator[Element]:
    if verdict := run.summary.verdict:
        yield Text(verdict.headline, "supported" if verdict.supported else "doubtful")
        yield Text(verdict.explanation)


def scores(run: Run) -> Iterator[Element]:
    summary = run.summary
    for measure in summary.measures:
        estimate = summary.estimate(measure.name)
        yield Tile(measure.title, f"{estimate.value:.2f}", f"95% interval {estimate.span()}")
    if gain := summary.gain:
        yield Tile(
            "Gain over covariates", f"{gain.value:.2f}", f"95% interval {gain.low:.2f} to {gain.high:.2f}"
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
    for method, found in run.analyses:
        yield Text(f"{heading_of(method)}: {found.headline}")
    yield from map(Text, remarks(run.results))


def _signature(run: Run, size: int) -> str:
    if not run.signature.size:
        return f"The final model uses {counted(size, 'feature')}." if size else "No feature is selected."
    table = run.tables["features"]
    leaders = joined(table["feature"][run.signature[:LEADERS]])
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
