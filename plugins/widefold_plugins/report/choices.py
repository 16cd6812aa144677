"""What tuning had to choose among, and how each choice did."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import with_interval

MOST_LINES = 7
MOST_LISTED = 8
OPTIMISTIC = "The best of these is optimistic: report the score at the top of the page."


def against_size(run: Run) -> Iterator[Element]:
    candidates = run.summary.get("candidates", [])
    if len({candidate["features"] for candidate in candidates}) < 2:
        return
    by_name: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for candidate in sorted(candidates, key=lambda candidate: -candidate["balanced_accuracy"]):
        others = [setting for setting in candidate["settings"] if not setting.startswith("size.")]
        by_name[", ".join(setting.partition(".")[2] for setting in others)].append(candidate)
    traces = []
    for name, marker in zip(list(by_name)[:MOST_LINES], plots.markers(plots.BATCH_COLOURS), strict=False):
        sizes, scores = np.array(sorted(map(_point, by_name[name]))).T
        shown: plots.Json = {
            "mode": "lines+markers",
            "marker": marker,
            "name": plots.label(name),
            "showlegend": bool(name),
        }
        traces.append(plots.line(sizes, scores, marker["color"], **shown))
    size, score = next(_point(candidate) for candidate in candidates if candidate["final"])
    ring = {"symbol": "circle-open", "size": 17, "color": plots.INK, "line": {"width": 2}}
    traces.append(plots.dots([size], [score], ring, name="final model", hoverinfo="x+y"))
    ticks = np.unique([round(_point(candidate)[0]) for candidate in candidates])
    chance = run.summary["baselines"]["majority"]["balanced_accuracy"]
    lowest = min(candidate["balanced_accuracy"] for candidate in candidates)
    best = f" Only the best {MOST_LINES} settings are drawn." if len(by_name) > MOST_LINES else ""
    yield Figure(
        "Performance against size",
        f"Each size's own cross-validated score. {OPTIMISTIC}{best}",
        plots.plot(
            traces,
            plots.axis("Features in the model", type="log", tickvals=ticks[plots.evenly(len(ticks), 8)]),
            plots.axis("Balanced accuracy", range=[min(chance, lowest) - 0.05, 1.05]),
            shapes=[plots.rule("y", chance, "guessing")],
        ),
    )


def _point(candidate: dict[str, Any]) -> tuple[float, float]:
    return max(candidate["features"], 1), candidate["balanced_accuracy"]


def alternatives(run: Run) -> Iterator[Element]:
    if not (entries := run.summary.get("alternatives")):
        return
    rows: list[Row] = [
        [
            entry["name"],
            Share(entry["metrics"]["balanced_accuracy"], with_interval(entry, "balanced_accuracy")),
            f"{entry['metrics']['auc']:.2f}",
        ]
        for entry in entries
    ]
    yield Listing(
        "Alternatives",
        "What each would have scored alone, on the same folds, with its 95% interval.",
        ["Method", "Balanced accuracy", "AUC"],
        rows,
    )


def settings(run: Run) -> Iterator[Element]:
    if len(candidates := run.summary.get("candidates", [])) < 2:
        return
    best = sorted(candidates, key=lambda entry: (not entry["final"], -entry["balanced_accuracy"]))[
        :MOST_LISTED
    ]
    rows: list[Row] = [
        [
            ", ".join(entry["settings"]),
            f"{entry['balanced_accuracy']:.2f}",
            Share(entry["share_of_folds"], f"{entry['share_of_folds']:.0%}"),
        ]
        for entry in best
    ]
    among = f"The best {len(best)} of {len(candidates):,} settings. " if len(best) < len(candidates) else ""
    yield Listing(
        "Tuning",
        f"{among}The final model uses the first. {OPTIMISTIC}",
        ["Setting", "Balanced accuracy", "Folds that chose it"],
        rows,
    )
