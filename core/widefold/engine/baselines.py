"""What can be scored without looking at the matrix."""

from widefold.data.data import Data
from widefold.engine.plan import Plan
from widefold.numerics.factor import Factor
from widefold.outcomes.measure import Predictions
from widefold.results.summary import BATCH_ONLY


def baselines(data: Data, plan: Plan) -> dict[str, dict[str, float]]:
    outcome = data.response.outcome
    chance = outcome.chance(data.y)
    found = {outcome.chance_name: chance}
    if data.batch:
        repeats = _from_factor_alone(data, data.batch, plan)
        found[BATCH_ONLY] = {name: float(outcome.measure(name).compute(repeats).mean()) for name in chance}
    return found


def _from_factor_alone(data: Data, factor: Factor, plan: Plan) -> Predictions:
    """On the same folds."""
    scores = []
    for fold in plan.folds:
        train = plan.training_sets[fold.outer.training_set].train
        by_level = data.response.outcome.level_scores(data.y[train], factor.codes[train], len(factor.levels))
        scores.append(by_level[factor.codes[fold.outer.samples]])
    return plan.by_repeat(data.response, scores)
