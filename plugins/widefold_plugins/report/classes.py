"""How well samples were classified by models that had not seen them."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

import numpy as np

from widefold import Classes, counted, joined
from widefold.numerics import roc_curve
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share
from widefold_plugins.report.run import Run

UNIT_RANGE = [-0.03, 1.03]
DASHES = ("solid", "dash", "dashdot")
MOST_CORNERS = 300
CALIBRATION_BINS = 5
MOST_LISTED = 10


def _classes_shown(run: Run) -> tuple[str, ...]:
    """Of two classes, either's curve says all."""
    return run.levels if len(run.levels) > 2 else (run.roles.one_vs_rest or run.levels[1],)


def roc(run: Run) -> Iterator[Element]:
    traces, classes = [plots.DIAGONAL], _classes_shown(run)
    for name in classes:
        false, true = roc_curve(run.data.y == run.levels.index(name), run.held_out(f"p_{name}"))
        corners = plots.evenly(len(true), MOST_CORNERS)
        lap, colour = divmod(run.levels.index(name), len(plots.CLASS_COLOURS))
        style = plots.CLASS_COLOURS[colour], DASHES[lap % len(DASHES)]
        traces.append(plots.line(false[corners], true[corners], *style, name=plots.label(name)))
    subject = "each class among the others" if len(classes) > 1 else f"“{classes[0]}”"
    yield Figure(
        "ROC curve",
        f"Finding {subject}, by probabilities averaged over the repeats. The top left corner is "
        "perfect; the diagonal is guessing.",
        plots.plot(
            traces,
            plots.axis("False positive rate (1 - specificity)", range=UNIT_RANGE),
            plots.axis("Sensitivity", range=UNIT_RANGE),
            showlegend=1 < len(classes) <= plots.MOST_IN_LEGEND,
        ),
    )


def calibration(run: Run) -> Iterator[Element]:
    """Samples are weighted only if the workflow states a prevalence other than the observed one."""
    table, outcome = run.tables["predictions"], run.data.response.outcome
    assert isinstance(outcome, Classes)
    classes = _classes_shown(run)
    stated = np.concatenate([table[f"p_{name}"] for name in classes])
    happened = np.concatenate([table["truth"] == name for name in classes])
    weights = np.resize((outcome.shares / np.bincount(run.data.y))[run.data.y], len(stated))
    bins = np.unique(
        (stated * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1), return_inverse=True
    )[1]
    x, y = (np.bincount(bins, weights * values) / np.bincount(bins, weights) for values in (stated, happened))
    counts = np.bincount(bins)
    marker = {"color": plots.BLUE, "size": 5 + 15 * np.sqrt(counts / counts.max())}
    points = plots.dots(x, y, marker, **plots.hover(counted(count, "prediction") for count in counts))
    subject = "a class" if len(classes) > 1 else f"“{classes[0]}”"
    shares = joined(f"{outcome.shares[run.levels.index(name)]:.0%} {name}" for name in classes)
    yield Figure(
        "Calibration",
        f"Near the diagonal, a stated probability of {subject} can be taken at face value. Larger dots hold "
        f"more predictions. The probabilities are for a population with {shares}.",
        plots.plot(
            [plots.DIAGONAL, points],
            plots.axis("Stated probability", range=[-0.06, 1.06]),
            plots.axis("Share that were that class", range=[-0.06, 1.06]),
            showlegend=False,
        ),
    )


def confusion(run: Run) -> Iterator[Element]:
    table = cast(dict[str, dict[str, float]], run.summary.metrics["confusion"])
    rows: list[Row] = [
        [
            truth,
            *(Share(count / sum(counts.values()), f"{round(count, 1):g}") for count in counts.values()),
            str(run.summary.estimate(f"recall of {truth}")),
        ]
        for truth, counts in table.items()
    ]
    yield Listing(
        "Confusion matrix",
        "The samples of each true class (rows) by their predicted class (columns). Counts are means over the "
        "repeats. Recall is the share that was predicted rightly, with its 95% interval.",
        ["True class", *run.levels, "Recall"],
        rows,
        crossed=True,
    )


def misclassified(run: Run) -> Iterator[Element]:
    table = run.tables["predictions"]
    repeats, names = int(table["repeat"].max()), np.array(run.levels, object)[run.data.y]
    predicted = table["predicted"].reshape(repeats, -1)
    errors = (predicted != names).sum(axis=0)
    chances = np.stack([run.held_out(f"p_{name}") for name in run.levels])
    of_truth = chances[run.data.y, np.arange(len(names))]
    usually = np.flatnonzero(errors > repeats / 2)
    rows: list[Row] = [
        [
            run.data.samples[sample],
            names[sample],
            Counter(predicted[:, sample]).most_common(1)[0][0],
            Share(errors[sample] / repeats, f"{errors[sample]} of {repeats}"),
        ]
        for sample in usually[of_truth[usually].argsort()][:MOST_LISTED]
    ]
    some = f"The worst {len(rows)} of {len(usually):,}; predictions.csv has them all. " * (
        len(rows) < len(usually)
    )
    if rows:
        yield Listing(
            "Misclassified samples",
            f"{some}A sample that most repeats get wrong may be hard to classify, or mislabelled.",
            ["Sample", "True class", "Predicted", "Wrong in"],
            rows,
        )
