"""Measures of predicted risks, and of survival probabilities at a horizon."""

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.numerics.concordance import Concordance, concordance, concordance_counts
from widefold.numerics.hazards import kaplan_meier
from widefold.outcomes.intervals import concordance_interval, mean_loss
from widefold.outcomes.measure import Interval, Measure, Predictions, Values
from widefold.samples.units import Units

# More folds than this are too small to hold pairs, and their models are nearly the same.
MOST_FOLDS_KEPT_APART = 10


def _blocks(predictions: Predictions) -> Indices:
    """Each fold's scores have their own origin and scale, so samples are compared within one."""
    count = predictions.folds.max() + 1
    return predictions.folds * (count <= min(MOST_FOLDS_KEPT_APART, predictions.truth.shape[1] / 2))


def _c_index(predictions: Predictions) -> Matrix:
    times, events = predictions.truth[..., 0], predictions.truth[..., 1] > 0
    counts = concordance_counts(times, events, predictions.scores[..., 0], _blocks(predictions))
    return np.where(counts[..., 1] > 0, counts[..., 0] / counts[..., 1].clip(1), 0.5)


def _all_pairs(times: Vector, events: Vector) -> Concordance:
    return concordance(times, events > 0, times, np.zeros(len(times), np.int64))


C_INDEX = Measure(
    "c_index",
    "Concordance",
    direction=1,
    compute=_c_index,
    interval=lambda share, repeats, units: concordance_interval(
        share, _all_pairs(*repeats.truth[0].T), units
    ),
    reads_scale=False,
)


def censoring_weights(values: Values, horizon: float) -> tuple[Vector, Vector]:
    """Of those with an event by the horizon, and of those followed past it. The others have none."""
    times, events = values[:, 0], values[:, 1] > 0
    uncensored = kaplan_meier(times, ~events, np.minimum(times, horizon), leaving_first=events)
    weights = np.divide(1, uncensored, out=np.zeros(len(times)), where=uncensored > 0)
    return weights * (events & (times <= horizon)), weights * (times > horizon)


def at_horizon(horizon: float, column: int) -> tuple[Measure, Measure]:
    """The cumulative AUC and the Brier score, from this column of the forecast."""

    def area(values: Values, survival: Vector) -> float:
        cases, controls = censoring_weights(values, horizon)
        if not (cases.any() and controls.any()):
            return 0.5
        others = np.sort(survival[controls > 0])
        below = (others.searchsorted(survival, "left") + others.searchsorted(survival, "right")) / 2
        return float(np.average(1 - below / len(others), weights=cases))

    def area_interval(share: float, repeats: Predictions, units: Units) -> Interval:
        cases, controls = censoring_weights(repeats.truth[0], horizon)
        known = (cases + controls) > 0
        return concordance_interval(share, _all_pairs(np.sign(controls[known]), cases[known]), units)

    def squared_errors(predictions: Predictions) -> Matrix:
        cases, controls = np.stack(
            [censoring_weights(values, horizon) for values in predictions.truth], axis=1
        )
        survival = predictions.scores[..., column]
        return cases * survival**2 + controls * (1 - survival) ** 2

    auc = Measure(
        f"auc_at_{horizon:g}",
        f"AUC at {horizon:g}",
        direction=1,
        compute=lambda of: np.array(list(map(area, of.truth, of.scores[..., column]))),
        interval=area_interval,
        pools_repeats=True,
    )
    return auc, mean_loss(f"brier_at_{horizon:g}", f"Brier score at {horizon:g}", squared_errors)
