"""Figures as the plain JSON that plotly.js draws, in colours that colour-blind readers can tell apart."""

import html
import json
import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np

from widefold import Factor, Indices, Matrix, Names, Vector

Json: TypeAlias = dict[str, Any]

# Okabe and Ito's colours for classes, and Paul Tol's for batches, so that neither is taken for the other.
BLUE, RED, GREY, INK = "#0072B2", "#D55E00", "#9AA3AD", "#1F2933"
CLASS_COLOURS = (RED, BLUE, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
BATCH_COLOURS = ("#332288", "#44AA99", "#CC6677", "#DDCC77", "#882255", "#88CCEE", "#999933")
# Eight shapes against seven colours give 56 different markers.
SHAPES = ("circle", "square", "diamond", "cross", "triangle-up", "x", "triangle-down", "star")
BLUE_TO_RED = [[0, "#2166AC"], [0.5, "#F7F7F7"], [1, "#B2182B"]]
MOST_POINTS = 3000
MOST_IN_LEGEND = 20
LONGEST_LABEL = 32


def plot(traces: Iterable[Json], x: str | Json = "", y: str | Json = "", **layout: Any) -> str:
    """An axis is its title, or plotly's settings for it. page.js has the style that all plots share."""
    xaxis, yaxis = (axis(given) if isinstance(given, str) else given for given in (x, y))
    figure = {"data": list(traces), "layout": {"xaxis": xaxis, "yaxis": yaxis, **layout}}
    return json.dumps(figure, default=_plain, allow_nan=False, separators=(",", ":"))


def _plain(values: Any) -> Any:
    """An array as lists, with null for what is not finite and without needless digits."""
    if values.dtype.kind != "f":
        return values.tolist()
    short = [float(f"{value:.6g}") if np.isfinite(value) else None for value in values.ravel().tolist()]
    return np.array(short, object).reshape(values.shape).tolist()


def literal(text: object) -> str:
    """plotly.js reads some HTML tags in any text, links among them."""
    return html.escape(str(text), quote=False)


def label(text: object, longest: int = LONGEST_LABEL) -> str:
    """Literal, and short enough for an axis or a legend."""
    whole = str(text)
    return literal(whole if len(whole) <= longest else f"{whole[: longest - 1]}…")


def hover(names: Iterable[object]) -> Json:
    lines = (textwrap.wrap(name) if len(name) > 70 else [name] for name in map(str, names))
    return {"hovertext": ["<br>".join(map(literal, parts)) for parts in lines], "hoverinfo": "text"}


def axis(title: str, **settings: Any) -> Json:
    return {"title": {"text": literal(title)}, **settings}


def named_ticks(names: Sequence[str] | Names, longest: int = LONGEST_LABEL, **settings: Any) -> Json:
    """Names at 0, 1, 2 and so on. Given as coordinates, they would be read as numbers or dates."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, longest) for name in names],
        **settings,
    }


def line(x: Any, y: Any, colour: str = BLUE, dash: str = "solid", **settings: Any) -> Json:
    style = {"color": colour, "dash": dash, "width": 2}
    return {"x": x, "y": y, "mode": "lines", "line": style, "hoverinfo": "x+y", **settings}


DIAGONAL = line([0, 1], [0, 1], GREY, "dot", showlegend=False, hoverinfo="skip")


def dots(x: Any, y: Any, marker: Json, **settings: Any) -> Json:
    return {"x": x, "y": y, "mode": "markers", "marker": marker, **settings}


def histogram(values: Vector, edges: Vector) -> Json:
    counts = np.histogram(values, edges)[0]
    bars = {"x": (edges[1:] + edges[:-1]) / 2, "y": counts, "width": 0.92 * np.diff(edges)}
    return {"type": "bar", **bars, "marker": {"color": GREY}, "hoverinfo": "y"}


def heat(values: Matrix, reach: float, unit: str) -> Json:
    bar = {"thickness": 10, "outlinewidth": 0, "len": 150, "lenmode": "pixels", "title": {"text": unit}}
    scale = {"zmin": -reach, "zmax": reach, "colorscale": BLUE_TO_RED, "colorbar": bar}
    return {"type": "heatmap", "z": values.round(2), **scale, "hoverinfo": "text+z"}


def rule(direction: str, at: float, text: str = "", colour: str = INK, dash: str = "dot") -> Json:
    """A line right across the plot, where `direction`, "x" or "y", has this value."""
    across = "y" if direction == "x" else "x"
    place = {"textposition": "end", "yanchor": "bottom", "xanchor": "center" if across == "y" else "right"}
    return {
        "type": "line",
        **{
            f"{direction}0": at,
            f"{direction}1": at,
            f"{across}ref": "paper",
            f"{across}0": 0,
            f"{across}1": 1,
        },
        "line": {"color": colour, "dash": dash, "width": 1.5},
        "label": {"text": text, "textangle": 0, "font": {"color": colour}, **place},
    }


def coloured(
    x: Vector,
    y: Vector,
    names: Names,
    by: Factor | Vector | None,
    colours: Sequence[str] = CLASS_COLOURS,
    size: float | None = None,
) -> list[Json]:
    """Samples as dots that are named on hover: a trace for each level, or one shaded by a number."""
    shown = evenly(len(x), MOST_POINTS)
    marker = {"size": size or (8 if len(x) <= 300 else 5), "opacity": 0.85}
    if not isinstance(by, Factor):
        colouring = {"color": BLUE} if by is None else shading(by[shown])
        return [dots(x[shown], y[shown], marker | colouring, **hover(names[shown]), showlegend=False)]
    traces = []
    for code, (level, style) in enumerate(zip(by.levels, markers(colours), strict=False)):
        rows = shown[by.codes[shown] == code]
        legend = {"name": label(level), "showlegend": len(by.levels) <= MOST_IN_LEGEND}
        named = hover(f"{name} ({level})" for name in names[rows])
        traces.append(dots(x[rows], y[rows], marker | style, **named, **legend))
    return traces


def markers(colours: Sequence[str] = CLASS_COLOURS) -> Iterable[Json]:
    """Shapes differ as well as colours, for print in grey."""
    return ({"color": colour, "symbol": shape} for colour, shape in zip(cycle(colours), cycle(SHAPES)))


def shading(values: Vector) -> Json:
    return {"color": values, "colorscale": "Viridis", "colorbar": {"thickness": 10, "outlinewidth": 0}}


def evenly(count: int, most: int) -> Indices:
    """At most so many positions, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def one_per_cell(x: Vector, y: Vector, cells: int = 80) -> Indices:
    """A point from each occupied cell of a grid: a crowd keeps its outline, and every lone point stays."""
    column, row = (((v - v.min()) * ((cells - 1) / (np.ptp(v) or 1))).astype(np.int64) for v in (x, y))
    occupant = np.full(cells * cells, -1)
    occupant[row * cells + column] = np.arange(len(x))
    return occupant[occupant >= 0]
