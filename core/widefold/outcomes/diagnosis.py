"""One class against the rest, as a diagnostic test is judged."""

import numpy as np
from scipy.special import logit

from widefold.numerics.arrays import Indices, Mask, Matrix, Vector
from widefold.outcomes.class_measures import SMALLEST_PROBABILITY
from widefold.outcomes.intervals import resampled, share_interval
from widefold.outcomes.measure import Measure, Performance, Predictions
from widefold.outcomes.risk import Risk, logistic_calibration
from widefold.samples.units import Units


def threshold(margins: Vector, share: float, repeats: int) -> float:
    """What this share of a class's new samples should exceed, from its held-out margins.

    Of n samples, the k-th lowest leaves k / (n + 1) of new ones below it on average.
    """
    count = len(margins) / repeats
    place = ((1 - share) * (count + 1) - 0.5) / count
    return float(np.quantile(margins, np.clip(place, 0, 1), method="hazen")) - 1e-9


def recall_of(name: str, code: int, width: int) -> Measure:
    def compute(predictions: Predictions) -> Matrix:
        is_true = predictions.truth == code
        hits = is_true & (predictions.scores[..., :width].argmax(axis=-1) == code)
        return hits.sum(axis=-1) / is_true.sum(axis=-1).clip(1)

    return Measure(
        name,
        name.capitalize(),
        direction=1,
        compute=compute,
        interval=lambda share, of, units: share_interval(
            share, units.rows(of.truth[0] == code).effective_size()
        ),
    )


def diagnosis(has: Mask, called: Mask, risk: Risk, units: Units) -> Performance:
    """The predictive values and the calibration hold at the prevalence that the risk's weights give."""
    chances, weights = risk.stated, risk.weights
    among = {"sensitivity": has, "specificity": ~has, "ppv": called, "npv": ~called}
    shares = {
        n: float(np.average((has == called)[at], weights=weights[at])) for n, at in among.items() if at.any()
    }
    intervals = {
        n: share_interval(share, units.rows(among[n]).effective_size()) for n, share in shares.items()
    }
    log_odds = logit(chances.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))

    def calibration(rows: Indices) -> dict[str, float]:
        slope, intercept = logistic_calibration(log_odds[rows], has[rows], weights[rows])
        return {"calibration_slope": slope, "calibration_intercept": intercept}

    return Performance(metrics=shares, intervals=intervals).joined(resampled(calibration, units))


def by_class(found: dict[str, Performance]) -> Performance:
    """Each figure with an entry for every class that has it."""
    names = dict.fromkeys(name for one in found.values() for name in one.intervals)
    holders = {name: {label: one for label, one in found.items() if name in one.intervals} for name in names}
    return Performance(
        metrics={n: {label: one.metrics[n] for label, one in held.items()} for n, held in holders.items()},
        intervals={
            n: {label: one.intervals[n] for label, one in held.items()} for n, held in holders.items()
        },
    )
