"""How well risks were predicted for samples that the models had not seen."""

from collections.abc import Iterator

import numpy as np

from widefold import Indices, Survival, Vector
from widefold.numerics import kaplan_meier
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing
from widefold_plugins.report.run import Run

GROUPS = {2: ("low risk", "high risk"), 3: ("low risk", "middle risk", "high risk")}
COLOURS = {"low risk": plots.BLUE, "middle risk": plots.GREY, "high risk": plots.RED}
FEWEST_FOR_THIRDS, MOST_STEPS, SAMPLES_PER_DOT = 60, 400, 25
UNIT_RANGE = [-0.03, 1.03]


def _in_equal_parts(values: Vector, count: int) -> list[Indices]:
    return np.array_split(values.argsort(kind="stable"), count)


def risk_groups(run: Run) -> Iterator[Element]:
    times, events = run.data.y[:, 0], run.data.y[:, 1] > 0
    names = GROUPS[3 if len(times) >= FEWEST_FOR_THIRDS else 2]
    groups = dict(zip(names, _in_equal_parts(run.held_out("risk"), len(names)), strict=True))
    traces = []
    for name, rows in groups.items():
        steps = np.unique(np.append(0, times[rows]))
        steps, censored = steps[plots.evenly(len(steps), MOST_STEPS)], times[rows][~events[rows]][:MOST_STEPS]
        curve = plots.line(steps, kaplan_meier(times[rows], events[rows], steps), COLOURS[name], name=name)
        curve["line"]["shape"] = "hv"
        tick = {"symbol": "line-ns-open", "size": 6, "color": COLOURS[name]}
        traces += [
            curve,
            plots.dots(
                censored,
                kaplan_meier(times[rows], events[rows], censored),
                tick,
                showlegend=False,
                hoverinfo="skip",
            ),
        ]
    yield Figure(
        "Survival by risk group",
        "Kaplan-Meier curves of equal groups, by each sample's held-out risk averaged over the repeats. "
        "Ticks mark censoring. Each risk was learned from the other samples, so no log-rank test is valid.",
        plots.plot(traces, run.roles.response or "", plots.axis("Share without the event", range=UNIT_RANGE)),
    )
    marks = [float(f"{mark:.2g}") for mark in np.linspace(0, times.max(), 6)[:-1]]
    yield Listing(
        "Numbers at risk",
        f"The samples still followed at each value of {run.roles.response}, and the events in all.",
        ["Group", *(f"{mark:g}" for mark in marks), "Events"],
        [
            [name, *(f"{(times[rows] >= mark).sum():,}" for mark in marks), f"{events[rows].sum():,}"]
            for name, rows in groups.items()
        ],
    )


def calibration(run: Run) -> Iterator[Element]:
    outcome = run.data.response.outcome
    if not isinstance(outcome, Survival) or not outcome.horizons:
        return
    horizon, (times, events) = outcome.horizons[len(outcome.horizons) // 2], run.data.y.T
    stated = run.held_out(f"survival_{horizon:g}")
    parts = _in_equal_parts(stated, int(np.clip(len(stated) // SAMPLES_PER_DOT, 2, 8)))
    observed = [kaplan_meier(times[rows], events[rows] > 0, np.array(horizon)) for rows in parts]
    yield Figure(
        "Calibration",
        f"The chance of no event by {horizon:g}, in groups of equal size. Near the diagonal, a stated chance "
        "can be taken at face value.",
        plots.plot(
            [
                plots.DIAGONAL,
                plots.dots(
                    [stated[rows].mean() for rows in parts], observed, {"color": plots.BLUE, "size": 10}
                ),
            ],
            plots.axis("Stated chance", range=UNIT_RANGE),
            plots.axis("Kaplan-Meier estimate", range=UNIT_RANGE),
            showlegend=False,
        ),
    )
