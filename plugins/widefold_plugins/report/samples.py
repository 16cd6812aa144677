"""The samples along their principal components, and those that lie apart."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh

from widefold import Data, Factor, Matrix, Names, Vector
from widefold_plugins.report import plots
from widefold_plugins.report.elements import Element, Figure, Listing, Text
from widefold_plugins.report.run import Run

MOST_SAMPLES_FITTED = 400
MOST_LISTED = 10
MOST_VARIABLES = 2
HOW_TO_READ = "Each dot is a sample, and those that lie close together are alike."


def components(run: Run) -> Iterator[Element]:
    """The workflow's own PCA; without one, an ordinary PCA, unless the batches' chapter shows it."""
    table = run.tables.get("pca")
    if table is not None and "PC2" in table and (step := run.step("pca")):
        yield Text(f"The first two components of {step.method.in_words()}. {HOW_TO_READ}")
        axes = _axis_titles(step.method.describe(step.state).get("shares"))
        yield from scatters(run, np.column_stack([table["PC1"], table["PC2"]]), axes, "PCA")
    elif run.previews.around_batch_step is None:
        yield Text(f"Ordinary PCA of the values as the workflow prepares them. {HOW_TO_READ}")
        yield from scatters(run, *ordinary_pca(run.previews.prepared), "PCA")


def scatters(run: Run, scores: Matrix, axes: tuple[str, str], title: str) -> Iterator[Figure]:
    """The same points by response, or else by the variables of the design, and by batch."""

    def figure(name: str | None, by: Factor | Vector | None, colours: tuple[str, ...]) -> Figure:
        traces = plots.coloured(scores[:, 0], scores[:, 1], run.data.samples, by, colours)
        return Figure(f"{title}, by {name}" if name else title, "", plots.plot(traces, *axes))

    if run.response is not None:
        yield figure(
            "class" if run.levels else run.roles.event or run.roles.response,
            run.response,
            plots.CLASS_COLOURS,
        )
    elif variables := _design_variables(run):
        yield from (figure(name, _in_order(run.data.sheet[name]), plots.CLASS_COLOURS) for name in variables)
    elif not run.data.batch:
        yield figure(None, None, plots.CLASS_COLOURS)
    if run.data.batch:
        yield figure("batch", run.data.batch, plots.BATCH_COLOURS)


def _design_variables(run: Run) -> list[str]:
    tested = (name for found in run.summary.analyses for name in found.figures.get("variables", []))
    names = dict.fromkeys(name for name in tested if name in run.data.sheet)
    return list(names)[:MOST_VARIABLES]


def _in_order(values: Names) -> Factor:
    """Levels as they first occur in the samples, which seldom puts 120 minutes before 15."""
    code_of = {level: code for code, level in enumerate(dict.fromkeys(values))}
    return Factor(np.array([code_of[value] for value in values]), tuple(code_of))


def ordinary_pca(data: Data) -> tuple[Matrix, tuple[str, str]]:
    """Two components' scores and axis titles. Of many samples, an even spread finds the axes."""
    x = centred(data.x)
    fitted = x[plots.evenly(len(x), MOST_SAMPLES_FITTED)]
    vectors = eigh(fitted @ fitted.T, subset_by_index=(len(fitted) - 2, len(fitted) - 1))[1][:, ::-1]
    scores = x @ np.linalg.qr(np.pad(fitted.T @ vectors, ((0, 1), (0, 0))))[0][:-1]
    return scores, _axis_titles((scores**2).sum(axis=0) / (np.vdot(x, x) or 1))


def centred(x: Matrix) -> Matrix:
    """Each column less its mean, with zero in its gaps."""
    present = ~np.isnan(x)
    return np.where(present, x - x.sum(axis=0, where=present) / present.sum(axis=0).clip(1), 0)


def _axis_titles(shares: Vector | None) -> tuple[str, str]:
    if shares is None:
        return "PC1", "PC2"
    return f"PC1 ({shares[0]:.0%} of variance)", f"PC2 ({shares[1]:.0%} of variance)"


def outlier_map(run: Run) -> Iterator[Element]:
    if (table := run.tables.get("pca")) is None:
        return
    within, beside = table["score_distance"], table["orthogonal_distance"]
    yield Figure(
        "Outlier map",
        "A sample past either dotted line is flagged. To the right, it is extreme along the components; "
        "above, it differs in ways that they do not describe.",
        plots.plot(
            plots.coloured(within, beside, table["sample"], run.response),
            plots.axis("Distance within the components (1 = cut-off)", range=_around_cut_off(within)),
            plots.axis("Distance from them (1 = cut-off)", range=_around_cut_off(beside)),
            shapes=[plots.rule("x", 1), plots.rule("y", 1)],
        ),
    )


def _around_cut_off(distances: Vector) -> list[float]:
    low, high = distances.min(initial=1), distances.max(initial=1)
    return [low - 0.08 * (high - low), high + 0.08 * (high - low)]


def outlier_table(run: Run) -> Iterator[Element]:
    if (table := run.tables.get("pca")) is None or not table["outlier"].any():
        return
    within, beside = table["score_distance"], table["orthogonal_distance"]
    flagged = np.flatnonzero(table["outlier"])
    furthest = flagged[np.argsort(-np.maximum(within, beside)[flagged])][:MOST_LISTED]
    columns = {"Sample": list(table["sample"][furthest])}
    if run.levels:
        columns["Class"] = [run.levels[code] for code in run.data.y[furthest]]
    for name, distances in {"Distance within": within, "Distance from": beside}.items():
        columns[name] = [f"{distance:.2f}" for distance in distances[furthest]]
    some = f"The furthest {len(furthest)} of {len(flagged):,}; pca.csv has them all. " * (
        len(furthest) < len(flagged)
    )
    yield Listing.of(
        "Flagged samples", f"{some}A flag is a reason to check a sample, not proof of a fault.", columns
    )
