"""A forecast probability of an event, against what happened."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from widefold.numerics.arrays import Indices, Mask, Table, Vector, as_names

THRESHOLDS = np.arange(1, 100) / 100
MOST_STEPS = 50


@dataclass(frozen=True)
class Risk:
    event: str
    stated: Vector
    weights: Vector
    """How much each sample counts, with a mean of one."""
    observed: Callable[[Indices | Mask], float]
    """The share of these samples that had the event."""

    @classmethod
    def of_known(cls, event: str, stated: Vector, weights: Vector, happened: Mask) -> "Risk":
        return cls(
            event, stated, weights, lambda rows: float(np.average(happened[rows], weights=weights[rows]))
        )

    def decision_curve(self) -> Table:
        """The net benefit of acting where the risk reaches a threshold (Vickers and Elkin 2006)."""

        def benefit(treated: Mask, threshold: float) -> float:
            share = self.observed(treated) if treated.any() else 0.0
            return float((self.weights * treated).mean() * (share - threshold) / (1 - threshold))

        return {
            "event": as_names([self.event] * len(THRESHOLDS)),
            "threshold": THRESHOLDS,
            "model": np.array([benefit(self.stated >= at, at) for at in THRESHOLDS]),
            "treat_all": np.array([benefit(self.stated >= 0, at) for at in THRESHOLDS]),
        }


def logistic_calibration(log_odds: Vector, happened: Mask, weights: Vector) -> tuple[float, float]:
    """The slope of a logistic regression on the log odds, and its intercept at a slope of one."""
    ones = np.ones((len(log_odds), 1))
    slope = _logistic(np.c_[ones, log_odds], 0 * log_odds, happened, weights)
    return slope, _logistic(ones, log_odds, happened, weights)


def _logistic(design: Vector, offset: Vector, happened: Mask, weights: Vector) -> float:
    """The last coefficient. NaN if it has no finite value, as where the classes are wholly apart."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(MOST_STEPS):
        chances = expit(offset + design @ coefficients)
        information = design.T * (weights * chances * (1 - chances)) @ design
        if not np.linalg.det(information) > 1e-12:
            break
        step = np.linalg.solve(information, design.T @ (weights * (happened - chances)))
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            return float(coefficients[-1])
    return np.nan
