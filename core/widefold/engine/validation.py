"""All that the folds say of the observed labels: scores, baselines, alternatives and stability."""

from dataclasses import dataclass, field, replace

from widefold.engine.baselines import against_baselines
from widefold.engine.nested import Choice, CrossValidation
from widefold.engine.plan import Plan, make_plan
from widefold.engine.random_signatures import random_signatures
from widefold.engine.stability import stability
from widefold.engine.workers import Report, Workers, part_of
from widefold.errors import InputError
from widefold.numerics.arrays import Table
from widefold.outcomes.intervals import difference
from widefold.outcomes.measure import Performance, Predictions
from widefold.results.summary import Alternative, Figure, Validated

BATCHES_LEFT_OUT = range(3, 31)


@dataclass(frozen=True)
class Validation:
    choice: Choice
    stability: dict[str, float] | None = None
    """Each feature's chance of being selected again in a new study, where that is above zero."""
    predictions: Table | None = None
    summary: Validated = field(default_factory=Validated)


def validate(plan: Plan, workers: Workers, report: Report) -> Validation:
    data, grid, labels = workers.data, workers.grid, workers.data.response
    if not grid.paths:
        return Validation(Choice.untuned(grid, None), stability(workers, [0], report))
    folds = CrossValidation.run(plan, workers, part_of(report, 0, 0.8))
    choice, repeats = folds.choice(), folds.forecasts()
    # Where the model's heaviest part keeps every feature, the longest signature speaks for it.
    by_length = sorted(
        folds.pooled.tuned[:, 0].tolist(), key=lambda number: -folds.pooled.feature_counts[number, 0]
    )
    used = [number for number in by_length if choice.blend.shares[number, 0]]
    summary = Validated(
        **dict(labels.outcome.performance(repeats, labels.units)),
        repeat_scores=labels.outcome.measures[0].compute(repeats).tolist(),
        **against_baselines(data, plan, repeats),
        new_batch=None if plan.whole_batches else _on_a_new_batch(workers, part_of(report, 0.8, 0.1)),
        candidates=folds.candidates(choice.blend),
        alternatives=_alternatives(folds),
        random_signatures=random_signatures(folds, workers, [*used, *by_length], part_of(report, 0.9, 0)),
        unlimited=_unlimited(folds, repeats) if grid.max_features else None,
    )
    recurring = stability(workers, [*used, *by_length], part_of(report, 0.9, 0.1))
    return Validation(choice, recurring, labels.outcome.prediction_table(data.samples, repeats), summary)


def _on_a_new_batch(workers: Workers, report: Report) -> Performance | None:
    """Unless a group spans batches, or a class lies in only one."""
    data, labels = workers.data, workers.data.response
    if not data.batch or len(data.batch.levels) not in BATCHES_LEFT_OUT:
        return None
    try:
        plan = make_plan(data, "batch", 1, workers.grid.needs_inner_folds)
        if workers.grid.chooses and not all(fold.inner for fold in plan.folds):
            return None
        return labels.outcome.performance(
            CrossValidation.run(plan, workers, report).forecasts(), labels.units
        )
    except InputError:
        return None


def _unlimited(folds: CrossValidation, limited: Predictions) -> Alternative:
    repeats = replace(folds, grid=replace(folds.grid, max_features=None)).forecasts()
    return _alternative("without a limit on the features", folds, repeats, limited)


def _alternative(
    name: str, folds: CrossValidation, repeats: Predictions, first: Predictions | None
) -> Alternative:
    outcome, units = folds.labels.outcome, folds.labels.units
    gap = first and Figure.of(outcome.lead.name, difference(outcome.measures[0], repeats, first, units))
    return Alternative(name=name, difference=gap, **dict(outcome.performance(repeats, units)))


def _alternatives(folds: CrossValidation) -> list[Alternative]:
    """Each entry of an `either` alone, and how it differs from the first entry of its step."""
    found = []
    for entries in folds.grid.alternatives():
        first: Predictions | None = None
        for name, among in entries:
            repeats = folds.forecasts(among)
            found.append(_alternative(name, folds, repeats, first))
            first = first or repeats
    return found
