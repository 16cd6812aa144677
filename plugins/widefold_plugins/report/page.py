"""Puts the page together. A part that fails leaves a note in its place, and the rest stands."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

import jinja2
from threadpoolctl import threadpool_limits

from widefold import Plugins, Results, Section, findings_lead, widefold_report_sections
from widefold_plugins.report import (
    batches,
    classes,
    clusters,
    formula,
    gene_sets,
    methods,
    numeric,
    opening,
    performance,
    quality,
    samples,
    signature,
    significance,
    survival,
    tissue,
)
from widefold_plugins.report.elements import Element, Note
from widefold_plugins.report.run import Run

logger = logging.getLogger("widefold")

Part = Callable[[Run], Iterable[Element]]
"""Gives nothing if the run has nothing of its kind."""

OF_OUTCOME: dict[str, list[Part]] = {
    "classes": [classes.roc, classes.calibration, classes.confusion, classes.misclassified],
    "numeric": [numeric.observed_against_predicted],
    "survival": [survival.risk_groups, survival.calibration],
}
"""How each outcome's held-out predictions are shown."""


def predictions(run: Run) -> Iterator[Element]:
    for part in OF_OUTCOME.get(run.roles.response_type, []) if "predictions" in run.tables else []:
        yield from part(run)


OPENING: list[Part] = [
    opening.leading_findings,
    opening.conclusion,
    opening.scores,
    opening.other_findings,
    opening.warnings,
]
CHAPTERS: dict[str, list[Part]] = {
    "Samples": [
        samples.components,
        samples.outlier_map,
        samples.outlier_table,
        quality.depths,
        quality.correlations,
    ],
    "Batches": [batches.before_and_after, batches.against_class, batches.variance_shares],
    "Performance": [
        predictions,
        performance.baselines,
        performance.audit,
        performance.permutations,
        performance.against_size,
        performance.alternatives,
        performance.settings,
    ],
    "Signature": [
        formula.formula,
        signature.heat_map,
        signature.top_features,
        signature.score_curve,
        signature.stability,
    ],
    "Tissue": [tissue.maps],
    "Significance": [significance.per_feature_tests],
    "Gene sets": [gene_sets.leading_sets],
    "Clusters": [clusters.profiles],
    "Methods": [methods.paragraph, methods.provenance],
}
AFTER_FINDINGS = ("Performance", "Signature", "Tissue", "Methods")
"""The chapters that come last where the tests' findings lead."""


def page(results: Results, plugins: Plugins) -> str:
    run = Run(results)
    with threadpool_limits(1):
        first = _elements(OPENING, run)
        titles = sorted(CHAPTERS, key=lambda title: findings_lead(results) and title in AFTER_FINDINGS)
        chapters = {title: elements for title in titles if (elements := _elements(CHAPTERS[title], run))}
    sections = _plugin_sections(results, plugins, failures=first)
    study = str(run.summary.data)
    return rendered(name=opening.title(run), study=study, opening=first, chapters=chapters, sections=sections)


def rendered(**contents: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html.jinja").render(**contents, plotly=_plotly_script())


@contextmanager
def _survived(part: str, elements: list[Element]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("The report lacks %s, which failed: %r", part, error)
        elements.append(Note(f"This report lacks {part}, which failed: {error!r}"))


def _elements(parts: list[Part], run: Run) -> list[Element]:
    elements: list[Element] = []
    for part in parts:
        with _survived(f"the part {part.__name__!r}", elements):
            elements.extend(part(run))
    return elements


def _plugin_sections(results: Results, plugins: Plugins, failures: list[Element]) -> list[Section]:
    sections: list[Section] = []
    for name, offer in plugins.each(widefold_report_sections, results=results):
        with _survived(f"a section of the plugin {name}", failures):
            sections.extend(
                Section(section.title, section.html) for offered in offer() for section in offered
            )
    return sections


def _plotly_script() -> str:
    """plotly.js, from the Python package that ships it. Figures are plain JSON, so none of it is imported."""
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(script)).read_text(encoding="utf-8")
