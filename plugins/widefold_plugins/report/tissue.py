"""The response and the top features over the tissue, where the sample sheet has coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold import Data, Factor, Indices, Names, Vector
from widefold.numerics import number_in
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Text
from widefold_plugins.report.run import Run

COORDINATES = (
    ("x", "y"),
    ("pxl_col_in_fullres", "pxl_row_in_fullres"),
    ("imagecol", "imagerow"),
    ("array_col", "array_row"),
)
SECTIONS = ("section", "slice", "slide", "library_id")
MOST_SECTIONS = 4
MOST_FEATURES = 5
GAP = 0.12
PANEL_PIXELS = 230


@dataclass(frozen=True)
class Spots:
    """The samples that have a place, with the sections laid side by side at one scale."""

    rows: Indices
    x: Vector
    y: Vector
    sections: tuple[str, ...]
    section_count: int

    @classmethod
    def of(cls, data: Data) -> Self | None:
        sheet = {name.casefold(): column for name, column in data.sheet.items()}
        if not (pair := next((pair for pair in COORDINATES if sheet.keys() >= set(pair)), None)):
            return None
        places = np.array([[number_in(text) for text in sheet[name]] for name in pair]).T
        if not (rows := np.flatnonzero(np.isfinite(places).all(axis=1))).size:
            return None
        named = next((sheet[name] for name in SECTIONS if name in sheet), np.full(len(places), "", object))
        section = Factor.of(named[rows])
        shown = section.codes < MOST_SECTIONS
        rows, codes, places = rows[shown], section.codes[shown], places[rows[shown]]
        for code in np.unique(codes):
            own = places[codes == code]
            places[codes == code] -= (own.min(axis=0) + own.max(axis=0)) / 2
        x, y = places.T / (np.ptp(places, axis=0).max() or 1)
        return cls(rows, x + codes * (1 + GAP), y, section.levels[:MOST_SECTIONS], len(section.levels))

    def figure(self, title: str, samples: Names, by: Factor | Vector) -> Figure:
        count = len(self.sections)
        pixels = PANEL_PIXELS * min(1, 3.2 / count)
        size = float(np.clip(0.8 * pixels / np.sqrt(min(len(self.rows), plots.MOST_POINTS) / count), 3, 13))
        by = Factor(by.codes[self.rows], by.levels) if isinstance(by, Factor) else by[self.rows]
        x = plots.named_ticks(self.sections, showgrid=False, showline=False, ticks="")
        plot = plots.plot(
            plots.coloured(self.x, self.y, samples[self.rows], by, size=size),
            x | {"tickvals": np.arange(count) * (1 + GAP), "range": [-0.55, count * (1 + GAP) - 0.55]},
            {"visible": False, "scaleanchor": "x", "range": [-0.55, 0.55]},
            margin={"l": 10, "r": 70, "t": 30, "b": 30},
        )
        return Figure(title, "", plot, wide=count > 1, height=int(pixels) + 80)


def maps(run: Run) -> Iterator[Element]:
    if (spots := Spots.of(run.data)) is None or run.response is None:
        return
    left_out = f" These are the first {MOST_SECTIONS} of {spots.section_count:,} sections."
    yield Text(
        "Each dot is a sample at its coordinates. First comes the response, then the top features, "
        "with values as the workflow prepares them: yellow is high."
        + left_out
        * (spots.section_count > MOST_SECTIONS)
    )
    yield spots.figure(run.roles.response or "", run.data.samples, run.response)
    if run.signature.size:
        _, names, values = run.top_of_signature(MOST_FEATURES)
        for name, column in zip(names, values.T, strict=True):
            yield spots.figure(name, run.data.samples, column)
