"""The tests of each feature: how many differ, by how much, and in what pattern."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from widefold import Indices, Mask, Names, Table, Vector, counted
from widefold_plugins.report import plots
from widefold_plugins.report.effects import Comparison
from widefold_plugins.report.elements import Element, Figure, Listing, Row, Share, Text
from widefold_plugins.report.run import Run
from widefold_plugins.report.words import heading_of, number

EFFECT = "effect_"
USUAL_ALPHA = 0.05
MOST_CONTRASTS_DRAWN = 4
MOST_LISTED = 15
MOST_PATTERNS = 10

Effects: TypeAlias = dict[str, Vector]


def per_feature_tests(run: Run) -> Iterator[Element]:
    contrasts = (table for name, table in run.tables.items() if name.startswith("contrasts"))
    for method, found in run.analyses:
        if not found.table or not _has(table := run.tables[found.table], "p") or "feature" not in table:
            continue
        yield Text(heading_of(method), "heading")
        yield Text(found.headline)
        tested, effects = np.flatnonzero(~np.isnan(table["p"])), _effects(table, run.levels)
        called = _called(table, found.figures.get("alpha", USUAL_ALPHA))
        unit = found.figures.get("effect") or "Effect"
        if effects:
            yield from _overall(table, effects, called, unit).figures(run)
        yield _p_values(table["p"][tested])
        best = tested[table["p"][tested].argsort(kind="stable")[:MOST_LISTED]]
        yield _listing(run, table, effects, best, found.table, unit)
        if "model_class" in table and called.any():
            yield _model_classes(table["model_class"][called], list(effects))
        if "contrasts" in found.figures:
            yield from _contrasts(run, table, next(contrasts), found.figures, unit)


def _called(table: Table, alpha: float) -> Mask:
    """In the table's order, which `Findings.called` is not. Without q-values, those left with an effect."""
    if _has(table, "q"):
        return table["q"] <= alpha
    if "model_class" not in table:
        return np.zeros(len(table["p"]), bool)
    signed = {pattern for pattern in set(table["model_class"]) if {"+", "-"} & set(pattern)}
    return np.array([pattern in signed for pattern in table["model_class"]])


def _has(table: Table, column: str) -> bool:
    return column in table and table[column].dtype.kind == "f" and not np.isnan(table[column]).all()


def _effects(table: Table, classes: tuple[str, ...]) -> Effects:
    """Under their coefficients' names, or as "B against A" if they compare the classes with one of them."""
    effects = {
        name.removeprefix(EFFECT): values
        for name, values in table.items()
        if name.startswith(EFFECT) and values.dtype.kind == "f"
    }
    class_of = {f"response[{name}]": name for name in classes}
    if not effects.keys() < class_of.keys() or len(effects) != len(classes) - 1:
        return effects
    (reference,) = class_of.keys() - effects.keys()
    return {f"{class_of[name]} against {class_of[reference]}": values for name, values in effects.items()}


def _overall(table: Table, effects: Effects, called: Mask, unit: str) -> Comparison:
    largest, order = np.zeros(len(called)), table["p"].argsort(kind="stable")
    for values in effects.values():
        largest = np.where(np.abs(values) > np.abs(largest), values, largest)
    title = f"{unit}: largest of {len(effects)}" if len(effects) > 1 else _titled(unit, next(iter(effects)))
    mean = table["mean"][order] if _has(table, "mean") and len(effects) == 1 else None
    return Comparison(table["feature"][order], largest[order], table["p"][order], called[order], mean, title)


def _titled(unit: str, effect: str) -> str:
    return unit if effect == "response" else f"{unit}: {effect}"


def _contrasts(
    run: Run, tests: Table, contrasts: Table, figures: dict[str, Any], unit: str
) -> Iterator[Element]:
    counts = figures["contrasts"]
    most = max(max(one["up"], one["down"], 1) for one in counts)
    drawn = sorted(counts, key=lambda one: -one["up"] - one["down"])[:MOST_CONTRASTS_DRAWN]
    yield Listing(
        "Contrasts",
        f"Features that are higher or lower in the first condition, at a false discovery rate of "
        f"{figures['alpha']:g} in each contrast."
        + f" The {len(drawn)} with most are plotted below."
        * (len(drawn) < len(counts)),
        ["Contrast", "Up", "Down"],
        [
            [one["contrast"], *(Share(one[way] / most, f"{one[way]:,}") for way in ("up", "down"))]
            for one in counts
        ],
    )
    mean_of = dict(zip(tests["feature"], tests["mean"], strict=True))
    yield Text("Each contrast by itself", "heading")
    for name in (one["contrast"] for one in counts if one in drawn):
        rows = contrasts["contrast"] == name
        features, effect, p, q = (contrasts[column][rows] for column in ("feature", "effect", "p", "q"))
        means = np.array([mean_of[feature] for feature in features])
        yield from Comparison(features, effect, p, q <= figures["alpha"], means, unit, name).figures(run)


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


def _listing(run: Run, table: Table, effects: Effects, rows: Indices, file: str, unit: str) -> Listing:
    columns = {"Feature": list(run.labels(table["feature"][rows], with_ids=True))}
    columns |= {name: list(map(number, table[name][rows])) for name in ("p", "q") if _has(table, name)}
    if _has(table, "hazard_ratio"):
        low, high = (map(number, table[f"hazard_ratio_{end}"][rows]) for end in ("low", "high"))
        columns["Hazard ratio per unit"] = list(map(number, table["hazard_ratio"][rows]))
        columns["95% interval"] = [f"{a} to {b}" if a else "" for a, b in zip(low, high, strict=True)]
    elif len(effects) == 1:
        columns |= {_titled(unit, name): list(map(number, values[rows])) for name, values in effects.items()}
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
