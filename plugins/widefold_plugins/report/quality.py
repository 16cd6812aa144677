"""How deeply each sample was measured, and how alike the samples are."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from widefold import Factor
from widefold.numerics import MEMORY_CELLS, reciprocal
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure
from widefold_plugins.report.run import Run
from widefold_plugins.report.samples import centred

MOST_BARS, MOST_MAPPED, MOST_NAMED = 60, 100, 40
ROW_HEIGHT = 15


def depths(run: Run) -> Iterator[Element]:
    data = run.data
    if data.assay and data.assay.name == "counts":
        title, unit, caption = "Library sizes", "Total count", "Each sample's total, before normalizing."
        totals = np.sum([np.nansum(block, axis=1) for _, block in data.blocks(MEMORY_CELLS)], axis=0)
    elif data.assay and data.assay.has_detection_limit and data.has_missing:
        title, unit, caption = (
            "Features detected",
            "Features",
            "How many features have a value in each sample.",
        )
        totals = np.sum([np.isfinite(block).sum(axis=1) for _, block in data.blocks(MEMORY_CELLS)], axis=0)
    else:
        return
    if len(totals) > MOST_BARS:
        edges = np.histogram_bin_edges(totals, 30)
        yield Figure(title, caption, plots.plot([plots.histogram(totals, edges)], unit, "Samples"))
        return
    by = run.response if isinstance(run.response, Factor) else Factor(np.zeros(len(totals), np.int64), ("",))
    order, traces = by.codes.argsort(kind="stable"), []
    for code, (level, marker) in enumerate(zip(by.levels, plots.markers(), strict=False)):
        at = np.flatnonzero(by.codes[order] == code)
        bars = {
            "type": "bar",
            "x": at,
            "y": totals[order[at]],
            "width": 0.8,
            "marker": {"color": marker["color"]},
        }
        traces.append({**bars, "name": plots.label(level), **plots.hover(data.samples[order[at]])})
    names = (
        plots.named_ticks(data.samples[order])
        if len(order) <= MOST_NAMED // 2
        else plots.axis("Samples", tickvals=[])
    )
    yield Figure(title, caption, plots.plot(traces, names, unit, barmode="overlay"))


def correlations(run: Run) -> Iterator[Element]:
    data = run.previews.prepared
    if min(data.shape) < 3:
        return
    rows = plots.evenly(len(data.samples), MOST_MAPPED)
    profiles = centred(centred(data.x)[rows].T)
    profiles *= reciprocal(np.linalg.norm(profiles, axis=0))
    alike = profiles.T @ profiles
    order = leaves_list(linkage((1 - alike[np.triu_indices(len(rows), 1)]).clip(0), "average"))
    rows, alike = rows[order], alike[np.ix_(order, order)]
    names = [
        f"{data.samples[row]} ({run.levels[run.data.y[row]]})" if run.levels else data.samples[row]
        for row in rows
    ]
    reach, named = float(np.abs(np.triu(alike, 1)).max()) or 1, len(rows) <= MOST_NAMED
    cells = plots.heat(alike, reach, "r") | {"text": [[plots.label(name) for name in names]] * len(rows)}
    some = f" These are {len(rows)} samples, evenly spread." * (len(rows) < len(data.samples))
    yield Figure(
        "Sample correlations",
        "Of the prepared values less each feature's mean, so that unrelated samples are near zero or below. "
        f"Rows and columns have one order, by average linkage, and red blocks are clusters.{some}",
        plots.plot(
            [cells],
            {"visible": False},
            plots.named_ticks(names, autorange="reversed", showgrid=False, showline=False, ticks="")
            if named
            else {"visible": False, "autorange": "reversed"},
        ),
        wide=named and len(rows) > MOST_NAMED // 2,
        height=max(ROW_HEIGHT * len(rows) * named + 70, 320),
    )
