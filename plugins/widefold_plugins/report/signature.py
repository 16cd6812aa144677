"""The features that the final model uses: their values, their scores, and how surely they were chosen."""

from collections.abc import Iterator

import numpy as np

from widefold import Indices, Matrix, Vector, counted
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Share
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import number

MOST_ROWS = 25
MOST_COLUMNS = 300
MOST_BARS, MOST_BARS_NAMED = 60, 15
ROW_HEIGHT = 17
LARGEST_Z = 2.5


def z_scores(values: Matrix) -> Matrix:
    spread = np.nanstd(values, axis=0)
    return (values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, 1)


def _pattern(run: Run, z: Matrix) -> Indices:
    """For each feature, the class in which it is highest; or 1 if it rises with the response, or its risk."""
    z = np.nan_to_num(z)
    if not run.levels:
        return (run.data.response.contrasts()[0, 0] @ z > 0).astype(np.int64)
    member = run.data.response.one_hot()[0]
    return (member / member.sum(axis=1, keepdims=True) @ z).argmax(axis=0)


def _along(run: Run) -> Vector:
    """Each sample's class, number or time."""
    return run.data.y.reshape(len(run.data.samples), -1)[:, 0]


def heat_map(run: Run) -> Iterator[Element]:
    if not run.signature.size:
        return
    _, names, values = run.top_of_signature(MOST_ROWS)
    z = z_scores(values)
    rows = _pattern(run, z).argsort(kind="stable")
    columns = _along(run).argsort(kind="stable")[plots.evenly(len(z), MOST_COLUMNS)]
    cells = plots.heat(z[columns][:, rows].T, LARGEST_Z, "SD")
    cells["text"] = [[plots.label(sample) for sample in run.data.samples[columns]]] * len(rows)
    which = (
        f"The first {len(names)} of {len(run.signature):,} features"
        if len(names) < len(run.signature)
        else "Features"
    )
    some = f"{len(columns)} of the samples" if len(columns) < len(z) else "samples"
    bare: plots.Json = {"showgrid": False, "showline": False, "ticks": ""}
    x, borders = _sample_axis(run, columns)
    yield Figure(
        "Heat map",
        f"{which} (rows) in {some} (columns), with values as the workflow prepares them. "
        "Red is above a feature's mean and blue below. The features were chosen on these very samples, so "
        "new ones will show less contrast.",
        plots.plot(
            [cells], x | bare, plots.named_ticks(names[rows], autorange="reversed", **bare), shapes=borders
        ),
        wide=True,
        height=max(ROW_HEIGHT * len(rows) + 70, 200),
    )


def _sample_axis(run: Run, columns: Indices) -> tuple[plots.Json, list[plots.Json]]:
    """Each class's name under its samples, and lines between the classes."""
    if not run.levels:
        ticks = plots.evenly(len(columns), 7)
        values = [number(value) for value in _along(run)[columns[ticks]]]
        return plots.axis(f"Samples in order of {run.roles.response}", tickvals=ticks, ticktext=values), []
    sizes = np.bincount(run.data.y[columns], minlength=len(run.levels))
    ends = sizes.cumsum() - 0.5
    borders = [plots.rule("x", end, dash="solid") for end in ends[:-1]]
    return plots.named_ticks(run.levels) | {"tickvals": ends - sizes / 2}, borders


def top_features(run: Run) -> Iterator[Element]:
    if not run.signature.size:
        return
    table, (rows, _, values) = run.tables["features"], run.top_of_signature(MOST_ROWS)
    patterns = run.levels or ("falls", "rises")
    columns: dict[str, list[str] | list[Share]] = {
        "Feature": list(run.labels(table["feature"][rows], with_ids=True)),
        "Rank": [f"{rank:,}" for rank in table["rank"][rows]],
        "Score": [number(score) for score in table["score"][rows]],
        "Highest in" if run.levels else f"Trend with {'risk' if run.roles.event else run.roles.response}": [
            patterns[code] for code in _pattern(run, z_scores(values))
        ],
        "Stability": [Share(share, f"{share:.0%}") for share in table["stability"][rows]],
    }
    for heading in ("Score", "Stability"):
        if np.isnan(table[heading.lower()][rows]).all():
            del columns[heading]
    yield Listing.of(
        "Top features",
        "Stability is the chance that another study would select the feature too, as judged from disjoint "
        "halves of this one. features.csv has every feature.",
        columns,
    )


def _is_unused(run: Run) -> bool:
    """Whether the covariates' model was left as it is, whatever the screen chose."""
    return bool(run.roles.covariates and run.summary.verdict and not run.signature.size)


def score_curve(run: Run) -> Iterator[Element]:
    if (sizing := run.step("size")) is None or sizing.columns is None or _is_unused(run):
        return
    table = run.tables["features"]
    ranks = np.unique(np.geomspace(1, len(table["rank"]), 600).round().astype(int))
    named = plots.hover(map("{:,}: {}".format, ranks, run.labels(table["feature"][ranks - 1])))
    traces = [plots.line(ranks, table["score"][ranks - 1], plots.GREY, **named)]
    chosen = run.signature[plots.evenly(len(run.signature), 500)]
    marker = {"color": plots.BLUE, "size": 6}
    traces.append(
        plots.dots(
            chosen + 1, table["score"][chosen], marker, **plots.hover(run.labels(table["feature"][chosen]))
        )
    )
    # A classifier may choose among what the screen passes on, so the cut is the size rule's.
    cut = len(sizing.columns)
    tied = int((table["score"][cut:] == table["score"][cut - 1]).sum()) if cut else 0
    ties = f" The cut is arbitrary: {counted(tied, 'feature')} past it scored as well as the last before it."
    yield Figure(
        "Screening scores",
        f"All {counted(len(table['rank']), 'feature')} from best to worst. Dots are in the signature."
        + (ties if tied else ""),
        plots.plot(
            traces,
            plots.axis("Rank", type="log", dtick=1, tickformat=",d"),
            "Score",
            shapes=[plots.rule("x", cut + 0.5, f"cut after {cut:,}")] * (cut < len(table["rank"])),
            showlegend=False,
        ),
    )


def stability(run: Run) -> Iterator[Element]:
    if (table := run.tables.get("features")) is None or not (table["stability"] > 0).any() or _is_unused(run):
        return
    shares = table["stability"]
    used = np.flatnonzero(shares)
    rows = used[np.argsort(-shares[used], kind="stable")][:MOST_BARS]
    names, traces = run.labels(table["feature"][rows]), []
    for name, colour, wanted in (("in the signature", plots.BLUE, True), ("not in it", plots.GREY, False)):
        at = np.flatnonzero(table["selected"][rows] == wanted)
        bars = {"type": "bar", "x": at, "y": shares[rows[at]], "width": 0.8, "marker": {"color": colour}}
        traces.append({**bars, "name": name, **plots.hover(names[at])})
    yield Figure(
        "Stability",
        f"Two halves of the study agreed at times on {counted(len(used), 'feature')}. Short bars mean that "
        "other sets of features would serve as well.",
        plots.plot(
            traces,
            plots.named_ticks(names)
            if len(rows) <= MOST_BARS_NAMED
            else plots.axis(f"The {len(rows)} steadiest features", tickvals=[]),
            plots.axis("Chance of recurring", tickformat=".0%", range=[0, 1.03]),
            barmode="overlay",
            showlegend=True,
        ),
    )
