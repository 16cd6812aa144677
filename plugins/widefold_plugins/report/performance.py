"""How the model did by the lead measure: against shuffled labels, and at each choice that tuning had."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from widefold import Candidate, counted
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share
from widefold_plugins.report.run import Run

MOST_LINES = 7
MOST_LISTED = 8
OPTIMISTIC = "The best of these is optimistic: report the score at the top of the page."


def permutations(run: Run) -> Iterator[Element]:
    if not (null := run.summary.permutation_scores):
        return
    observed, lowest = run.summary.repeat_scores[0], min(*null, 0)
    yield Figure(
        "Permutation test",
        f"The whole analysis, rerun {counted(len(null), 'time')} on shuffled labels, shows what luck can do. "
        f"The line is the first repeat on the real labels (p = {run.summary.permutation_p:.3g}).",
        plots.plot(
            [plots.histogram(np.array(null), np.linspace(lowest - 0.0125, 1.0125, 42))],
            plots.axis(run.summary.measures[0].title, range=[lowest - 0.03, 1.1]),
            "Shuffles",
            shapes=[plots.rule("x", observed, f"real: {observed:.2f}", plots.RED, "solid")],
        ),
    )


def against_size(run: Run) -> Iterator[Element]:
    candidates = run.summary.candidates
    if len({candidate.features for candidate in candidates}) < 2:
        return
    lead = run.summary.measures[0]

    def point(candidate: Candidate) -> tuple[float, float]:
        return max(candidate.features, 1), candidate.score(lead)

    by_name: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in _best_first(run):
        others = [
            text for text, stage in zip(candidate.settings, candidate.stages, strict=True) if stage != "size"
        ]
        by_name[", ".join(others)].append(candidate)
    traces = []
    for name, marker in zip(list(by_name)[:MOST_LINES], plots.markers(plots.BATCH_COLOURS), strict=False):
        sizes, scores = np.array(sorted(map(point, by_name[name]))).T
        shown: plots.Json = {
            "mode": "lines+markers",
            "marker": marker,
            "name": plots.label(name),
            "showlegend": bool(name),
        }
        traces.append(plots.line(sizes, scores, marker["color"], **shown))
    size, score = next(point(candidate) for candidate in candidates if candidate.final)
    ring = {"symbol": "circle-open", "size": 17, "color": plots.INK, "line": {"width": 2}}
    traces.append(plots.dots([size], [score], ring, name="final model", hoverinfo="x+y"))
    ticks = np.unique([round(point(candidate)[0]) for candidate in candidates])
    chance = run.summary.rivals["guessing"]
    lowest = min(candidate.score(lead) for candidate in candidates)
    best = f" Only the best {MOST_LINES} settings are drawn." if len(by_name) > MOST_LINES else ""
    yield Figure(
        "Performance against size",
        f"Each size's own cross-validated score. {OPTIMISTIC}{best}",
        plots.plot(
            traces,
            plots.axis("Features in the model", type="log", tickvals=ticks[plots.evenly(len(ticks), 8)]),
            plots.axis(lead.title, range=[min(chance, lowest) - 0.05, 1.05]),
            shapes=[plots.rule("y", chance, "guessing")],
        ),
    )


def _best_first(run: Run) -> list[Candidate]:
    lead = run.summary.measures[0]
    return sorted(run.summary.candidates, key=lambda candidate: -lead.direction * candidate.score(lead))


def alternatives(run: Run) -> Iterator[Element]:
    if not run.summary.alternatives:
        return
    lead, *others = run.summary.measures
    rows: list[Row] = [
        [
            entry.name,
            Share(entry.estimate(lead.name).value, str(entry.estimate(lead.name))),
            *(f"{entry.estimate(measure.name).value:.2f}" for measure in others),
        ]
        for entry in run.summary.alternatives
    ]
    yield Listing(
        "Alternatives",
        "What each would have scored alone, on the same folds, with its 95% interval.",
        ["Method", *(measure.title for measure in run.summary.measures)],
        rows,
    )


def settings(run: Run) -> Iterator[Element]:
    if (count := len(run.summary.candidates)) < 2:
        return
    lead, best = (
        run.summary.measures[0],
        sorted(_best_first(run), key=lambda entry: not entry.final)[:MOST_LISTED],
    )
    rows: list[Row] = [
        [
            ", ".join(entry.settings),
            f"{entry.score(lead):.2f}",
            Share(entry.share_of_folds, f"{entry.share_of_folds:.0%}"),
        ]
        for entry in best
    ]
    among = f"The best {len(best)} of {count:,} settings. " if len(best) < count else ""
    yield Listing(
        "Tuning",
        f"{among}The final model uses the first. {OPTIMISTIC}",
        ["Setting", lead.title, "Folds that chose it"],
        rows,
    )
