"""The tests of each feature: how many differ, by how much, and in what pattern."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from widefold import Indices, Mask, Names, Table, Vector, counted
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import heading_of, number

EFFECT = "effect_"
USUAL_ALPHA = 0.05
MOST_NAMED = 1000
MOST_LISTED = 15
MOST_PATTERNS = 10

Effects: TypeAlias = dict[str, Vector]


def per_feature_tests(run: Run) -> Iterator[Element]:
    for method, found in run.analyses:
        if not found.table or not _has(table := run.tables[found.table], "p") or "feature" not in table:
            continue
        yield Text(heading_of(method), "heading")
        yield Text(found.headline)
        tested, effects = np.flatnonzero(~np.isnan(table["p"])), _effects(table, run.levels)
        called, best = _called(table, found.figures.get("alpha", USUAL_ALPHA)), _smallest(table["p"], tested)
        if effects:
            yield _volcano(table, effects, tested, best, called)
        yield _p_values(table["p"][tested])
        yield _listing(table, effects, best[:MOST_LISTED], found.table)
        if "model_class" in table and called.any():
            yield _model_classes(table["model_class"][called], list(effects))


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


def _effects(table: Table, classes: tuple[str, ...]) -> Effects:
    """Under their coefficients' names, or as "B against A" if they compare the classes with one of them."""
    effects = {name.removeprefix(EFFECT): values for name, values in table.items() if name.startswith(EFFECT)}
    class_of = {f"response[{name}]": name for name in classes}
    if not effects.keys() < class_of.keys() or len(effects) != len(classes) - 1:
        return effects
    (reference,) = class_of.keys() - effects.keys()
    return {f"{class_of[name]} against {class_of[reference]}": values for name, values in effects.items()}


def _volcano(table: Table, effects: Effects, tested: Indices, best: Indices, called: Mask) -> Figure:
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
    return Figure(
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


def _listing(table: Table, effects: Effects, rows: Indices, file: str) -> Listing:
    columns = {"Feature": list(table["feature"][rows])}
    columns |= {name: list(map(number, table[name][rows])) for name in ("p", "q") if _has(table, name)}
    if len(effects) == 1:
        columns |= {f"Effect: {name}": list(map(number, values[rows])) for name, values in effects.items()}
    elif effects:
        by_feature = np.column_stack([values[rows] for values in effects.values()])
        largest = np.abs(np.nan_to_num(by_feature)).argmax(axis=1)
        columns["Largest effect"] = [number(row[at]) for row, at in zip(by_feature, largest, strict=True)]
        columns["In"] = [list(effects)[at] for at in largest]
    if "model_class" in table:
        columns["Model class"] = list(table["model_class"][rows])
    meaning = "q is the false discovery rate of a list that ends at this feature. " * ("q" in columns)
    return Listing.of(
        "Most significant features", f"{meaning}{file}.csv has every feature and effect.", columns
    )


def _model_classes(patterns: Names, effects: list[str]) -> Listing:
    counts = Counter(patterns.tolist())
    commonest = counts.most_common(MOST_PATTERNS)
    rows: list[Row] = []
    for pattern, count in commonest:
        signs = list(zip(effects, pattern.strip("()").split(), strict=False))
        up, down = (", ".join(name for name, sign in signs if sign == wanted) for wanted in "+-")
        rows.append([pattern, up, down, Share(count / commonest[0][1], f"{count:,}")])
    return Listing(
        "Model classes",
        f"The significant features show {counted(len(counts), 'pattern')} of effects, and the commonest come "
        "first. A pattern describes a feature; it is not itself tested.",
        ["Model class", "Up in", "Down in", "Features"],
        rows,
    )
