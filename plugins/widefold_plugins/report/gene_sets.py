"""The gene sets that change most, and those that the top features fall in."""

from collections.abc import Iterator

import numpy as np

from widefold import Table
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import number

MOST_LISTED, MOST_ENRICHED, MOST_LEADING = 15, 5, 5
LONGEST_NAME, BAR_HEIGHT = 55, 21


def leading_sets(run: Run) -> Iterator[Element]:
    for found in run.summary.analyses:
        if not found.table or "set" not in (table := run.tables[found.table]):
            continue
        # Some collections append their source and accession to a name.
        table = table | {"set": np.array([name.partition("%")[0] for name in table["set"]], object)}
        first = {name: column[:MOST_LISTED] for name, column in table.items()}
        yield Text(found.headline)
        yield _bars(first, found.figures["alpha"])
        yield _listing(first, found.table)
        if top := found.figures["top"]:
            yield _enriched(table, top)


def _bars(table: Table, alpha: float) -> Figure:
    lengths, traces = -np.log10(table["p"].clip(1e-300)), []
    called, rises = table["q"] <= alpha, table["direction"] == "up"
    kinds = {
        "up": (plots.RED, called & rises),
        "down": (plots.BLUE, called & ~rises),
        "not significant": (plots.GREY, ~called),
    }
    for name, (colour, wanted) in kinds.items():
        bars = {
            "type": "bar",
            "orientation": "h",
            "x": lengths[wanted],
            "y": np.flatnonzero(wanted),
            "width": 0.75,
        }
        traces.append(
            {**bars, "marker": {"color": colour}, "name": name, **plots.hover(table["set"][wanted])}
        )
    names = plots.named_ticks(table["set"], LONGEST_NAME, autorange="reversed", showgrid=False)
    return Figure(
        "Sets that move one way",
        "The longer the bar, the surer it is that the set's genes rise or fall together.",
        plots.plot(traces, "-log10 p", names, barmode="overlay", showlegend=True),
        wide=True,
        height=BAR_HEIGHT * len(lengths) + 110,
    )


def _listing(table: Table, file: str) -> Listing:
    columns = {
        "Set": list(table["set"]),
        "Size": [f"{size:,}" for size in table["size"]],
        "Direction": list(
            table["direction"] + (" in " + table["largest_in"] if "largest_in" in table else "")
        ),
        "p": list(map(number, table["p"])),
        "q": list(map(number, table["q"])),
        "Mixed q": list(map(number, table["mixed_q"])),
        "Leading genes": [", ".join(genes.split(", ")[:MOST_LEADING]) for genes in table["leading"]],
    }
    caption = f"The mixed test counts changes in either direction. {file}.csv has every set."
    return Listing.of("Most significant sets", caption, columns)


def _enriched(table: Table, top: int) -> Listing:
    rows = np.lexsort((table["top_expected"] - table["top_count"], table["top_p"], table["top_adjusted_p"]))
    rows = rows[:MOST_ENRICHED]
    headings = {
        "top_count": "Among them",
        "top_expected": "By chance",
        "top_p": "p",
        "top_adjusted_p": "Adjusted p",
    }
    return Listing.of(
        f"Sets among the top {top:,} features",
        "Chance is what the top features of shuffled labels give, and the number of shuffles sets a floor "
        "under p. The adjusted p allows for having looked at every set.",
        {"Set": list(table["set"][rows])}
        | {heading: list(map(number, table[name][rows])) for name, heading in headings.items()},
    )
