"""How the model did by the lead measure: against shuffled labels, and at each choice that tuning had."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from widefold import Candidate, counted
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share
from widefold_plugins.report.run import Run

MOST_LINES = 7
MOST_LISTED = 8
OPTIMISTIC = "The best of these is optimistic: report the score at the top of the page."


def baselines(run: Run) -> Iterator[Element]:
    summary = run.summary
    if not (measures := summary.measures):
        return
    gains = {name: beyond.gain for name, beyond in summary.beyond.items()} | {"covariates": summary.gain}
    scored: list[tuple[str, Mapping[str, Any], object]] = [("the model", summary.metrics, None)]
    scored += [
        (title, scores, gains.get(name))
        for title, (name, scores) in zip(summary.rivals, summary.baselines.items(), strict=True)
    ]
    if summary.new_batch:
        scored.append(("the model, on a batch left out", summary.new_batch.metrics, None))
    rows: list[Row] = [
        [
            name.capitalize(),
            *(f"{scores[m.name]:z.2f}" if m.name in scores else "" for m in measures),
            str(gain or ""),
        ]
        for name, scores, gain in scored
    ]
    yield Listing(
        "Against the baselines",
        f"On the same folds. The gain is the model's, in {measures[0].title.lower()}, with its 95% interval.",
        ["Predicted from", *(measure.title for measure in measures), "Gain"],
        rows,
    )


def audit(run: Run) -> Iterator[Element]:
    if found := run.summary.audit:
        yield Listing(
            "What else goes with the response",
            "Columns of the sample sheet, and technical variables, that the features may reflect. "
            "One that is no part of the response belongs in `batch` or `covariates`.",
            ["Column", "Shared variance", "p"],
            [
                [one.column, Share(one.share, f"{one.share:.0%}"), f"{one.p:.1g}"]
                for one in found[:MOST_LISTED]
            ],
        )


def permutations(run: Run) -> Iterator[Element]:
    summary = run.summary
    if not (null := summary.permutation_scores):
        return
    observed, title = summary.tested_score, summary.measures[0].title
    low, high = min(*null, observed), max(*null, observed)
    margin = (high - low) / 12 or 0.05
    yield Figure(
        "Permutation test",
        f"The whole analysis, rerun {counted(len(null), 'time')} on shuffled labels, shows what luck can do. "
        f"The line is the score on the real labels (p = {summary.permutation_p:.3g}).",
        plots.plot(
            [plots.histogram(np.array(null), np.linspace(low - margin, high + margin, 42))],
            plots.axis(
                f"Gain in {title.lower()}" if summary.gain else title, range=[low - margin, high + 2 * margin]
            ),
            "Shuffles",
            shapes=[plots.rule("x", observed, f"real: {observed:z.2f}", plots.RED, "solid")],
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
            *(f"{entry.estimate(measure.name).value:z.2f}" for measure in others),
            str(entry.difference or ""),
        ]
        for entry in run.summary.alternatives
    ]
    yield Listing(
        "Alternatives",
        "What each would have scored alone, on the same folds, with 95% intervals. The difference is paired.",
        ["Method", *(measure.title for measure in run.summary.measures), "Against the first"],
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
            f"{entry.score(lead):z.2f}",
            Share(entry.share_of_folds, f"{entry.share_of_folds:.0%}"),
        ]
        for entry in best
    ]
    among = f"The best {len(best)} of {count:,} settings. " if len(best) < count else ""
    yield Listing(
        "Tuning",
        f"{among}The first counts most in the final model. {OPTIMISTIC}",
        ["Setting", lead.title, "Share in the folds' models"],
        rows,
    )
