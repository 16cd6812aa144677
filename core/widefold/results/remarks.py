"""What a run found on the way to its verdict, as the terminal and the report both say it."""

from collections.abc import Iterator

from widefold.numerics.arrays import Mask
from widefold.results.results import Results
from widefold.words import counted, joined

OUTLIERS_NAMED = COLUMNS_NAMED = 5
FEW_UNITS = 20


def findings_lead(results: Results) -> bool:
    """Whether the tests' findings come before the verdict: a model of so few units can show little."""
    summary, labels = results.typed_summary, results.data.labels
    few = labels is not None and labels.units.independent_count() < FEW_UNITS
    return bool(summary.analyses) and (few or not summary.verdict)


def remarks(results: Results) -> Iterator[str]:
    if (batch := results.typed_summary.batch) and batch.variance:
        before, after = (batch.variance[when]["batch"] for when in ("before", "after"))
        yield f"Batch accounts for {before:.0%} of the variance before adjustment, and {after:.0%} after."
    if free := results.typed_summary.unlimited:
        lead, most = results.typed_summary.measures[0], results.workflow.validation.max_features
        yield f"The limit of {counted(most or 0, 'feature')} costs {free.difference} in {lead.title.lower()}."
    if drawn := results.typed_summary.random_signatures:
        yield (
            f"Of {len(drawn.scores)} random sets of {counted(drawn.features, 'feature')}, "
            f"{drawn.as_good or 'none'} predicted as well as the screen's."
        )
    if audit := results.typed_summary.audit:
        columns = joined(f"{found.column} ({found.share:.0%})" for found in audit[:COLUMNS_NAMED])
        yield f"The response also goes with {columns}, by shared variance. The features may reflect that."
    if (table := results.tables.get("pca")) is not None:
        yield _outliers(results, table["outlier"])


def _outliers(results: Results, flagged: Mask) -> str:
    if not flagged.any():
        return "PCA flags no sample as outlying."
    names, labels = results.data.samples[flagged], results.data.labels
    which = f": {joined(names)}" if len(names) <= OUTLIERS_NAMED else ""
    sentence = f"PCA flags {counted(len(names), 'sample')} as outlying{which}."
    if labels and labels.classes:
        strata = labels.strata()
        mostly = [
            f"“{name}”"
            for code, name in enumerate(strata.levels)
            if flagged[strata.codes == code].mean() > 0.5
        ]
        sentence += (
            f" They include most of {joined(mostly)}, so that may be biology, not a fault." if mostly else ""
        )
    return sentence
