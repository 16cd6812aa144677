"""Measures a model's answers against a cohort's responses."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from widefold.errors import InputError, listed
from widefold.evaluation.evaluation import Evaluation, EvaluationSummary
from widefold.model.answers import Answers
from widefold.model.model import Model
from widefold.model.options import PredictOptions
from widefold.numerics.arrays import Indices, Table
from widefold.outcomes.intervals import difference
from widefold.outcomes.measure import Estimate, Predictions
from widefold.outcomes.outcome import Outcome
from widefold.outcomes.response import ResponseColumn
from widefold.results.summary import COVARIATES, Figure, Verdict
from widefold.samples.codes import without_codes
from widefold.samples.columns import factor_of
from widefold.samples.sheet import Sheet, plain_name
from widefold.samples.units import Units
from widefold.study.inclusion import analysed_rows
from widefold.words import counted
from widefold.workflow.schema import DataSettings

FEWEST_SCORED = 3


def scored(
    model: Model,
    answers: Answers,
    sheet: Sheet,
    roles: DataSettings,
    options: PredictOptions,
    inputs: dict[str, Any],
    folder: Path | None,
) -> Evaluation:
    assert roles.response
    samples, sheet = answers.data.samples, without_codes(sheet)[0]
    labelled, notes = analysed_rows(sheet, samples, roles)

    def column(rows: Indices) -> ResponseColumn:
        return ResponseColumn(sheet.rows(rows), samples[rows], roles.response or "", roles)

    rows, is_external = _scored_rows(model, answers, labelled, notes)
    values, forecast = (
        answers.outcome.read_alike(column(rows)),
        answers.forecast[answers.rows.searchsorted(rows)],
    )
    outcome = answers.outcome.for_cohort(values)
    outcome = answers.outcome if options.prevalence else outcome
    group = None
    if roles.group and plain_name(roles.group) in map(plain_name, sheet.columns):
        group = factor_of(sheet.rows(rows), samples[rows], roles.group)
    units = replace(Units.of(len(rows), group=group), inflation=1.0)
    cohort = Predictions(values[None], forecast[None], np.zeros(len(rows), np.int64))
    found, lead = outcome.external(cohort, units), outcome.measures[0]
    measures = [measure for measure in outcome.measures if measure.name in found.metrics]
    baselines, gain = {outcome.chance_name: outcome.chance(values)}, None
    if (fitted := model.covariates) and fitted.regression and answers.data.covariates:
        scores = fitted.regression.scores(answers.data.covariates.values[None, rows])
        rival = replace(cohort, scores=outcome.forecast(scores, fitted.calibration))
        baselines[COVARIATES] = {measure.name: measure.of_study(rival) for measure in measures}
        gain = Figure.of(lead.name, difference(lead, cohort, rival, units))
    chance = baselines[outcome.chance_name][lead.name]
    summary = EvaluationSummary(
        **dict(found),
        name=model.training.name,
        verdict=_verdict(
            outcome, roles.response, found.estimate(lead.name), chance, gain, len(rows), is_external
        ),
        outcome=outcome,
        response=roles.response,
        samples=len(rows),
        internal=model.training.model_dump(include={"metrics", "intervals"}),
        baselines=baselines,
        gain=gain,
        withheld={name: flag for name, flag in zip(samples, answers.flags, strict=True) if flag},
        also_in_training=samples[answers.in_training].tolist(),
        options=options.model_dump(exclude={"annotations"}, exclude_defaults=True),
        inputs=inputs,
        warnings=[*answers.notes, *notes, *outcome.notes(values)],
    )
    predicted = answers.table()
    truth = outcome.truth_columns(outcome.read_alike(column(labelled)))
    table: Table = {"sample": samples, **answers.spread(truth, labelled), **predicted}
    table["scored"] = np.isin(np.arange(len(samples)), rows)
    tables, risks = {"predictions": table}, outcome.risks(values, forecast)
    if curves := [risk.decision_curve() for risk in risks]:
        tables["decision_curve"] = {name: np.concatenate([one[name] for one in curves]) for name in curves[0]}
    return Evaluation(summary, tables, {name: cells[rows] for name, cells in table.items()}, risks, folder)


def _scored_rows(model: Model, answers: Answers, labelled: Indices, notes: list[str]) -> tuple[Indices, bool]:
    """And whether training has seen none of them."""
    samples, rows = answers.data.samples, np.intersect1d(labelled, answers.rows)
    if len(rows) < FEWEST_SCORED:
        raise InputError(
            f"only {len(rows)} samples have a response and a prediction. See `widefold predict`."
        )
    unseen, seen = rows[~answers.in_training[rows]], samples[rows[answers.in_training[rows]]]
    if len(unseen) < FEWEST_SCORED:
        notes.append("These samples were in training, so the measures flatter the model.")
        return rows, False
    if seen.size:
        notes.append(f"Left out for having been in training ({len(seen):,}): {listed(seen)}.")
    if model.profile and (alike := samples[unseen[model.profile.has_ids_of(samples[unseen])]]).size:
        notes.append(
            f"Training had samples with these ids too ({len(alike):,}): {listed(alike)}. "
            "If they are of the same subjects, take them out."
        )
    return unseen, True


def _verdict(
    outcome: Outcome,
    response: str,
    score: Estimate,
    chance: float,
    gain: Figure | None,
    count: int,
    is_external: bool,
) -> Verdict:
    verb, rest = outcome.claim(response)
    explanation = (
        f"On {counted(count, 'sample')} it {outcome.achievement(score.value)}: "
        f"{outcome.lead.title.lower()} {score}, where guessing gives {chance:.2f}."
    )
    explanation += f" The gain over the covariates alone is {gain}." if gain else ""
    if not is_external:
        headline = "This is no validation: the samples were in training."
    elif score.low <= chance:
        headline = f"This cohort does not show that the model can {verb} {rest}."
    elif gain and gain.low <= 0:
        headline = "This cohort does not show that the features add to the covariates."
    else:
        return Verdict(
            supported=True, headline=f"In this cohort the model {verb}s {rest}.", explanation=explanation
        )
    return Verdict(supported=False, headline=headline, explanation=explanation)
