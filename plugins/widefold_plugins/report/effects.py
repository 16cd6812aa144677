"""Volcano and MA plots, with the most significant features named."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from widefold import Indices, Mask, Names, Vector
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Figure
from widefold_plugins.report.run import Run

ALWAYS_DRAWN, FEW_DOTS = 1000, 100
MOST_LABELLED, MOST_TRIED, LONGEST_NAME = 10, 40, 16
# As shares of a plot's width and height.
LETTER, LINE = 0.02, 0.07
LABEL_STYLE = {"font": {"size": 10}, "bgcolor": "rgba(255, 255, 255, 0.7)", "borderpad": 0}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The features in order of p."""

    features: Names
    effect: Vector
    p: Vector
    called: Mask
    mean: Vector | None
    effect_title: str
    name: str = ""

    def figures(self, run: Run) -> Iterator[Figure]:
        if not np.isfinite(self.effect + self.p).any():
            return
        which = f": {self.name}" * bool(self.name)
        # A p of zero is drawn with the smallest that is not.
        height = -np.log10(self.p.clip(self.p.min(where=self.p > 0, initial=1)))
        yield Figure(
            f"Volcano plot{which}",
            "Each dot is a feature: the higher, the surer; the further out, the larger its effect."
            + " Dots that would hide one another are thinned." * (len(self.p) > plots.MOST_POINTS),
            self._plot(run, self.effect, height, self.effect_title, "-log10 p"),
        )
        if self.mean is not None:
            yield Figure(
                f"MA plot{which}",
                "The same effects against each feature's mean level. The bulk should lie along zero.",
                self._plot(run, self.mean, self.effect, "Mean level", self.effect_title),
            )

    def _plot(self, run: Run, x: Vector, y: Vector, x_title: str, y_title: str) -> str:
        shown = np.flatnonzero(np.isfinite(x + y + self.p))
        if len(shown) > plots.MOST_POINTS:
            shown = np.union1d(shown[:ALWAYS_DRAWN], shown[plots.one_per_cell(x[shown], y[shown], 120)])
        kinds = {
            "not significant": (plots.GREY, ~self.called),
            "up": (plots.RED, self.called & (self.effect > 0)),
            "down": (plots.BLUE, self.called & (self.effect <= 0)),
        }
        traces = []
        for name, (colour, wanted) in kinds.items():
            rows = shown[wanted[shown]]
            marker = {"color": colour, "size": 4 if len(rows) > FEW_DOTS else 6, "opacity": 0.7}
            named = plots.hover(run.labels(self.features[rows], with_ids=True))
            traces.append(plots.dots(x[rows], y[rows], marker, name=name, **named))
        best = shown[self.called[shown]][:MOST_TRIED]
        labels = _labels(run.labels(self.features[best]), x, y, best, shown)
        return plots.plot(traces, x_title, y_title, showlegend=True, annotations=labels)


def _labels(names: Names, x: Vector, y: Vector, rows: Indices, shown: Indices) -> list[plots.Json]:
    """Each name stands beside its dot, towards the middle, unless it would cover an earlier one."""
    across, up = ((v - v[shown].min()) / (np.ptp(v[shown]) or 1) for v in (x, y))
    taken, labels = list[tuple[float, float, float]](), []
    for name, row in zip(names, rows, strict=True):
        width, leftwards = LETTER * (min(len(name), LONGEST_NAME) + 1), across[row] > 0.7
        start = across[row] - width * leftwards
        if all(start > end or start + width < begin or abs(up[row] - at) > LINE for begin, end, at in taken):
            taken.append((start, start + width, up[row]))
            place = {"x": x[row], "y": y[row], "xanchor": "right" if leftwards else "left"}
            beside = {"xshift": -3 if leftwards else 3, "showarrow": False}
            labels.append({"text": plots.label(name, LONGEST_NAME), **place, **beside, **LABEL_STYLE})
    return labels[:MOST_LABELLED]
