"""What the batches do to the data, and what adjustment leaves of that."""

from collections.abc import Iterator

import numpy as np

from widefold_plugins.report.elements import Element, Listing, Row, Share, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.samples import HOW_TO_READ, ordinary_pca, scatters

MOST_BATCHES_LISTED = 30


def before_and_after(run: Run) -> Iterator[Element]:
    if (matrices := run.previews.around_batch_step) is None:
        return
    yield Text(
        f"Ordinary PCA. {HOW_TO_READ} After a good adjustment the batches overlap, and the biology remains."
    )
    (earlier, earlier_axes), (later, later_axes) = map(ordinary_pca, matrices)
    # A component's sign is arbitrary, and a mirrored plot would look like a change.
    later *= np.copysign(1, (earlier * later).sum(axis=0))
    before = scatters(run, earlier, earlier_axes, "Before adjustment")
    after = scatters(run, later, later_axes, "After adjustment")
    for pair in zip(before, after, strict=True):
        yield from pair


def against_class(run: Run) -> Iterator[Element]:
    if not run.summary.batch or not (table := run.summary.batch.table):
        return
    rows: list[Row] = [
        [batch, *(Share(count / sum(counts.values()), f"{count:,}") for count in counts.values())]
        for batch, counts in list(table.items())[:MOST_BATCHES_LISTED]
    ]
    caption = (
        "Samples of each class in each batch. The more the mix differs, the harder batch is to tell from "
        f"class. Cramér's V is {run.summary.batch.association:.2f}, where 0 is no more "
        "difference than chance gives and 1 is complete confounding."
    )
    rest = f" summary.json has all {len(table):,} batches." if len(table) > len(rows) else ""
    yield Listing(
        "Batch against class", caption + rest, [run.roles.batch or "", *run.levels], rows, crossed=True
    )


def variance_shares(run: Run) -> Iterator[Element]:
    if not run.summary.batch or not (shares := run.summary.batch.variance):
        return
    names = {"batch": "Batch", "class": "Class" if run.levels else "Response"}
    rows: list[Row] = [
        [names[source], *(Share(shares[when][source] or 0, f"{shares[when][source]:.1%}") for when in shares)]
        for source in names
        if shares["before"].get(source) is not None
    ]
    yield Listing(
        "Share of the variance",
        "A good adjustment removes the batch's share and keeps the rest. Measured on the samples that it was "
        "fitted to, the batch's share is lower than it will be in new ones.",
        ["Due to", "Before adjustment", "After"],
        rows,
    )
