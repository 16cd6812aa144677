"""The page of a saved model on another cohort."""

from collections.abc import Iterator

import numpy as np

from widefold import Evaluation, counted
from widefold.numerics import roc_curve
from widefold_plugins.report import page, plots
from widefold_plugins.report.elements import Element, Figure, Listing, Note, Text, Tile

SAMPLES_PER_DOT, MOST_CORNERS, MOST_LISTED = 25, 300, 50
UNIT_RANGE = [-0.03, 1.03]


def evaluation_page(evaluation: Evaluation) -> str:
    summary = evaluation.typed_summary
    chapters = {
        "Performance": [*_measures(evaluation), *_scatter(evaluation), *_risks(evaluation)],
        "Samples": list(_samples(evaluation)),
    }
    return page.rendered(
        name=f"{summary.name} on another cohort",
        study=f"{counted(summary.samples, 'sample')} scored, and {len(summary.withheld):,} withheld",
        opening=list(_opening(evaluation)),
        chapters=chapters,
        sections=[],
    )


def _opening(evaluation: Evaluation) -> Iterator[Element]:
    summary = evaluation.typed_summary
    yield Text(summary.verdict.headline, "supported" if summary.verdict.supported else "doubtful")
    yield Text(summary.verdict.explanation)
    for title, found, _ in summary.rows()[: summary.outcome.shown_measures]:
        yield Tile(title, f"{found.value:.2f}", f"95% interval {found.span()}")
    yield from map(Note, summary.warnings)


def _measures(evaluation: Evaluation) -> Iterator[Element]:
    summary = evaluation.typed_summary
    yield Listing(
        "Measures",
        "With 95% intervals. A calibration slope below 1 means that the predictions are too extreme, and an "
        "intercept above 0 that they are too low on the whole.",
        ["Measure", "This cohort", "Cross-validated"],
        [[title, str(found), str(internal or "")] for title, found, internal in summary.rows()],
    )
    lead = summary.outcome.lead
    scores = {"the model": summary.estimate(lead.name).value}
    scores |= {name: figures[lead.name] for name, figures in summary.baselines.items()}
    rows = [[name.capitalize(), f"{score:.2f}"] for name, score in scores.items()]
    yield Listing("Baselines", "On the same samples.", ["Prediction", lead.title], rows)


def _scatter(evaluation: Evaluation) -> Iterator[Element]:
    table, summary = evaluation.scored, evaluation.typed_summary
    if not summary.outcome.has_units:
        return
    ends = [table["truth"].min(), table["truth"].max()]
    dots = plots.coloured(table["predicted"], table["truth"], table["sample"], None)
    yield Figure(
        "Observed against predicted",
        "A perfect model lies on the line.",
        plots.plot(
            [plots.line(ends, ends, plots.GREY, "dot", hoverinfo="skip"), *dots],
            f"Predicted {summary.response}",
            f"Observed {summary.response}",
            showlegend=False,
        ),
    )


def _risks(evaluation: Evaluation) -> Iterator[Element]:
    for risk in evaluation.risks:
        if risk.event in evaluation.typed_summary.outcome.classes:
            false, true = roc_curve(evaluation.scored["truth"] == risk.event, risk.stated)
            corners = plots.evenly(len(true), MOST_CORNERS)
            yield _in_unit_square(
                f"ROC curve: {risk.event}",
                "The top left corner is perfect; the diagonal is guessing.",
                plots.line(false[corners], true[corners]),
                ("False positive rate (1 - specificity)", "Sensitivity"),
            )
        parts = np.array_split(risk.stated.argsort(), np.clip(len(risk.stated) // SAMPLES_PER_DOT, 2, 8))
        stated = [np.average(risk.stated[rows], weights=risk.weights[rows]) for rows in parts]
        yield _in_unit_square(
            f"Calibration: {risk.event}",
            "In groups of equal size. Near the diagonal, a stated risk can be taken at face value.",
            plots.dots(stated, list(map(risk.observed, parts)), {"color": plots.BLUE, "size": 10}),
            ("Stated risk", "Observed share"),
        )
        curve = risk.decision_curve()
        top = max(curve["model"].max(), curve["treat_all"].max(), 0.05)
        yield Figure(
            f"Decision curve: {risk.event}",
            "The net benefit of acting on those whose risk reaches the threshold. The model helps where it "
            "lies above both acting on everyone and on no one.",
            plots.plot(
                [
                    plots.line(curve["threshold"], curve["model"], name="the model"),
                    plots.line(curve["threshold"], curve["treat_all"], plots.RED, "dash", name="everyone"),
                    plots.line([0, 1], [0, 0], plots.GREY, "dot", name="no one"),
                ],
                "Threshold",
                plots.axis("Net benefit", range=[-0.2 * top, 1.1 * top]),
            ),
        )


def _in_unit_square(title: str, caption: str, trace: plots.Json, axes: tuple[str, str]) -> Figure:
    x, y = (plots.axis(name, range=UNIT_RANGE) for name in axes)
    return Figure(title, caption, plots.plot([plots.DIAGONAL, trace], x, y, showlegend=False))


def _samples(evaluation: Evaluation) -> Iterator[Element]:
    summary = evaluation.typed_summary
    reasons = dict.fromkeys(summary.also_in_training, "it was in training") | summary.withheld
    if reasons:
        caption = "predictions.csv has every sample, and says which are scored."
        yield Listing("Samples set apart", caption, ["Sample", "Why"], list(reasons.items())[:MOST_LISTED])
    rows = [[role, source.path, source.sha256[:12]] for role, source in summary.inputs.items()]
    yield Listing("Inputs", "", ["Input", "File", "SHA-256"], rows)
