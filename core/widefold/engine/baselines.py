"""What can be predicted without the features, and whether the model does more than that."""

from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.engine.plan import Plan
from widefold.numerics.arrays import Indices, Matrix
from widefold.numerics.concordance import Concordance, concordance
from widefold.outcomes.intervals import concordance_interval, difference
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import Estimate, Predictions
from widefold.outcomes.small_model import LEAST_RIDGE, SmallModel
from widefold.results.summary import BATCH_ONLY, COVARIATES, TECHNICAL, Beyond, Figure
from widefold.study.technical import technical_variables

RIDGE = 1.0
"""Steadies the baselines of batches and technical variables, which can be many or nearly the same."""
SAMPLES_MATCHED = 8
MOST_MATCHED_SETS = 12


def against_baselines(data: Data, plan: Plan, model: Predictions) -> dict[str, Any]:
    """The summary's `baselines`, `gain` and `beyond`. `model` has the forecasts of each repeat."""
    labels, outcome = data.response, data.response.outcome
    rivals = {}
    if data.covariates:
        rivals[COVARIATES] = _forecasts(labels, data.covariates.values, plan, LEAST_RIDGE)
    if data.batch:
        rivals[BATCH_ONLY] = _forecasts(labels, np.eye(len(data.batch.levels))[data.batch.codes], plan, RIDGE)
    if technical := technical_variables(data):
        rivals[TECHNICAL] = _forecasts(labels, np.column_stack(list(technical.values())), plan, RIDGE)
    scores = {name: {m.name: m.of_study(rival) for m in outcome.measures} for name, rival in rivals.items()}
    gains = {
        name: Figure.of(outcome.lead.name, difference(outcome.measures[0], model, rival, labels.units))
        for name, rival in rivals.items()
    }
    beyond = {
        name: Beyond(
            gain=gains[name], matched=_matched(labels, model, rivals[name] if name == TECHNICAL else None)
        )
        for name in rivals
        if name != COVARIATES
    }
    baselines = {outcome.chance_name: outcome.chance(data.y), **scores}
    return {"baselines": baselines, "gain": gains.get(COVARIATES), "beyond": beyond}


def _forecasts(labels: Labels, variables: Matrix, plan: Plan, ridge: float) -> Predictions:
    """The outcome's own regression on these few variables, on the model's folds."""
    outcome, found = labels.outcome, []
    for fold in plan.folds:
        train = plan.training_sets[fold.outer.training_set].train
        model = SmallModel.of(outcome, labels.values[:, train], variables[None, train], ridge)
        scores = model.scores(variables[None])
        fitted = Predictions(labels.values[:, train], scores[:, train], np.zeros_like(train))
        calibration = outcome.calibration(fitted, 1, rescale=False, holds_prior=False)
        found.append(outcome.forecast(scores[0, fold.outer.samples], calibration))
    return plan.by_repeat(labels, found)


def _matched(labels: Labels, model: Predictions, rival: Predictions | None) -> Figure:
    """The model's concordance among samples of the same batch, and that the rival, if any, finds alike."""
    outcome, values, batches = labels.outcome, labels.values[0], labels.units.batches
    orderings = outcome.orderings(values, model.averaged().scores[0])
    blocks = [batches] * len(orderings)
    if rival:
        blocks = [
            _alike(risks, batches) for *_, risks in outcome.orderings(values, rival.averaged().scores[0])
        ]
    found = [concordance(*ordering, block) for ordering, block in zip(orderings, blocks, strict=True)]
    # The classes' orderings are of the same samples, so their errors are taken to add up in full.
    deviation = sum(np.sqrt(one.null_variance) for one in found)
    pooled = Concordance(sum(one.agreeing for one in found), sum(one.pairs for one in found), deviation**2)
    return Figure.of(
        "concordance", Estimate(pooled.share, *concordance_interval(pooled.share, pooled, labels.units))
    )


def _alike(risks: Matrix, batches: Indices) -> Indices:
    """Sets of samples that are neighbours in risk within their batch."""
    blocks = np.empty_like(batches)
    for batch in np.unique(batches):
        own = risks[rows := batches == batch]
        count = int(np.clip(round(len(own) / SAMPLES_MATCHED), 1, MOST_MATCHED_SETS))
        blocks[rows] = batch * MOST_MATCHED_SETS + np.sort(own).searchsorted(own) * count // len(own)
    return blocks
