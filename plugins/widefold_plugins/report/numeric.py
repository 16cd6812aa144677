"""How well a number was predicted for samples that the models had not seen."""

from collections.abc import Iterator

from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure
from widefold_plugins.report.run import Run


def observed_against_predicted(run: Run) -> Iterator[Element]:
    predicted, observed = run.held_out("predicted"), run.data.y
    ends = [observed.min(), observed.max()]
    yield Figure(
        "Observed against predicted",
        "Each sample's held-out prediction, averaged over the repeats. A perfect model lies on the line.",
        plots.plot(
            [
                plots.line(ends, ends, plots.GREY, "dot", hoverinfo="skip"),
                *plots.coloured(predicted, observed, run.data.samples, None),
            ],
            f"Predicted {run.roles.response}",
            f"Observed {run.roles.response}",
            showlegend=False,
        ),
    )
