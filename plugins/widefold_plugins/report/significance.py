"""The tests of each feature: how many differ, by how much, and in what pattern."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from widefold import Indices, Mask, Table, Vector
from widefold_plugins.report import plots
from widefold_plugins.report.blocks import Block, Figure, Listing, Share, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.titles import heading_of
from widefold_plugins.report.words import counted, number

EFFECT = "effect_"
USUAL_ALPHA = 0.05
MOST_NAMED = 1000
MOST_LISTED = 15
MOST_EFFECTS_LISTED = 5


def per_feature_tests(run: Run) -> Iterator[Block]:
    for (method, findings), entry in zip(run.results.findings, run.summary["analyses"], strict=True):
        table = findings.table
        if table is None or "p" not in table:
            continue
        yield Text(heading_of(method.name), "heading")
        yield Text(findings.headline)
        if not (tested := np.flatnonzero(~np.isnan(table["p"]))).size:
            continue
        called = _called(table, entry.get("alpha", USUAL_ALPHA))
        best = _smallest(table["p"], tested)
        yield from _volcano(table, tested, best, called)
        yield _p_values(table["p"][tested])
        yield _listing(table, best[:MOST_LISTED], entry["table"])
        yield from _model_classes(table, called)


def _called(table: Table, alpha: float) -> Mask:
    """In the table's order, which `Findings.called` is not. Without q-values, those left with an effect."""
    if _has(table, "q"):
        return table["q"] <= alpha
    if "model_class" not in table:
        return np.zeros(len(table["p"]), bool)
    signed = {pattern for pattern in set(table["model_class"]) if {"+", "-"} & set(pattern)}
    return np.array([pattern in signed for pattern in table["model_class"]])


def _has(table: Table, column: str) -> bool:
    return column in table and not np.isnan(table[column]).all()


def _smallest(p: Vector, tested: Indices) -> Indices:
    few = np.sort(tested[np.argpartition(p[tested], min(MOST_NAMED, len(tested)) - 1)[:MOST_NAMED]])
    return few[p[few].argsort(kind="stable")]


def _effects(table: Table) -> dict[str, Vector]:
    return {name.removeprefix(EFFECT): values for name, values in table.items() if name.startswith(EFFECT)}


def _volcano(table: Table, tested: Indices, best: Indices, called: Mask) -> Iterator[Block]:
    if not (effects := _effects(table)):
        return
    x = np.zeros(len(called))
    for values in effects.values():
        x = np.where(np.abs(values) > np.abs(x), values, x)
    # A p of zero is drawn with the smallest that is not.
    y = -np.log10(table["p"].clip(table["p"].min(where=table["p"] > 0, initial=1)))
    crowded = len(tested) > plots.MOST_POINTS
    shown = np.union1d(best, tested[plots.one_per_cell(x[tested], y[tested], 120)]) if crowded else tested
    traces = []
    for name, colour, wanted in (("not significant", plots.GREY, False), ("significant", plots.RED, True)):
        rows = shown[called[shown] == wanted]
        marker = {"color": colour, "size": 4, "opacity": 0.7}
        traces.append(plots.dots(x[rows], y[rows], marker, name=name, **plots.hover(table["feature"][rows])))
    effect = f"Largest of {len(effects)} effects" if len(effects) > 1 else f"Effect: {next(iter(effects))}"
    yield Figure(
        "Volcano plot",
        "Each dot is a feature: the higher, the surer; the further out, the larger its change, in the "
        "units of the normalized values." + " Dots that would hide one another are thinned." * crowded,
        plots.plot(traces, effect, "-log10 p", showlegend=True),
    )


def _p_values(p: Vector) -> Figure:
    return Figure(
        "p-values",
        "If no feature changed, the bars would be level. Real changes pile up at the left; any other slope "
        "suggests that the model does not fit.",
        plots.plot(
            [plots.histogram(p, np.linspace(0, 1, 21))],
            "p",
            "Features",
            shapes=[plots.rule("y", len(p) / 20)],
        ),
    )


def _listing(table: Table, rows: Indices, file: str) -> Listing:
    effects = dict(list(_effects(table).items())[:MOST_EFFECTS_LISTED])
    numbers = {name: table[name] for name in ("p", "q") if _has(table, name)}
    columns = {"Feature": list(table["feature"][rows])}
    for name, values in (numbers | {f"Effect: {name}": values for name, values in effects.items()}).items():
        columns[name] = [number(value) for value in values[rows]]
    if "model_class" in table:
        columns["Model class"] = list(table["model_class"][rows])
    meaning = "q is the false discovery rate of a list that ends at this feature. " * ("q" in columns)
    caption = f"{meaning}{file}.csv has every feature and every effect."
    return Listing.of("Most significant features", caption, columns)


def _model_classes(table: Table, called: Mask) -> Iterator[Block]:
    if "model_class" not in table or not called.any():
        return
    counts = Counter(table["model_class"][called].tolist())
    commonest = counts.most_common(MOST_LISTED)
    yield Listing(
        "Model classes",
        f"The commonest of the {counted(len(counts), 'pattern')} among the significant features. Each effect "
        f"rises (+), falls (-) or is left out (0), in the order {', '.join(_effects(table))}. A pattern "
        "describes a feature; it is not itself tested.",
        ["Pattern", "Features"],
        [[pattern, Share(count / commonest[0][1], f"{count:,}")] for pattern, count in commonest],
    )
