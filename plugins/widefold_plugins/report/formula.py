"""A short linear model, written out."""

from collections.abc import Iterator

import numpy as np

from widefold_plugins.report.elements import Element, Listing
from widefold_plugins.report.run import Run

MOST_ROWS = 31


def formula(run: Run) -> Iterator[Element]:
    table = run.tables.get("coefficients")
    if table is None or not 1 < len(table["feature"]) <= MOST_ROWS:
        return
    columns = {
        name.replace("_", " in ", 1).capitalize(): list(map(_cell, cells))
        for name, cells in table.items()
        if name != "after"
    }
    after = f" The values are those that these steps give: {table['after'][1]}." if "after" in table else ""
    yield Listing.of(
        "The formula",
        "The intercept, plus each weight times its value held between low and high, is "
        f"{run.data.response.outcome.formula_in_words()}.{after} coefficients.csv has all the digits.",
        columns,
    )


def _cell(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.5g}" if np.isfinite(value) else ""
