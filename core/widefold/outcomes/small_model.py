"""The outcome's own regression on a few variables: linear, logistic or Cox's, for a stack of labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold.numerics.arrays import Matrix, Vector
from widefold.outcomes.measure import Values
from widefold.outcomes.outcome import Expansion, Outcome

MOST_STEPS, TOLERANCE = 100, 1e-7
# Beside the summed curvature of a standardized variable. It only keeps a perfect separation finite.
LEAST_RIDGE = 1e-3
LONGEST_STEP = 2.0


def _fitted(expansion: Expansion, design: Matrix, start: Matrix, ridge: float) -> Matrix:
    """Vectors by variables by scores: what the standardized `design` adds to the scores `start`.

    The design is vectors by samples by variables, of which the first is the intercept.
    """
    penalty = np.diag(np.append(1e-9, np.full(design.shape[2] - 1, ridge)))
    coefficients = np.zeros((len(start), design.shape[2], start.shape[2]))
    moving, scale = np.ones(len(start), bool), np.abs(expansion(start)[0]).max(axis=(1, 2)).clip(1e-300)
    for _ in range(MOST_STEPS):
        residuals, curvatures = expansion(start + design @ coefficients)
        hessians = (design.mT[:, None] * curvatures.mT[:, :, None]) @ design[:, None] + penalty
        slopes = design.mT @ residuals - penalty @ coefficients
        step = np.linalg.solve(hessians, slopes.mT[..., None])[..., 0].mT
        length = np.abs(step).max(axis=(1, 2)) / scale
        # A vector stops by itself, so that its fit does not depend on its company.
        coefficients += step * (moving / np.maximum(length / LONGEST_STEP, 1))[:, None, None]
        moving &= length > TOLERANCE
        if not moving.any():
            break
    return coefficients


def best_factors(expansion: Expansion, start: Matrix, additions: Matrix, steps: int) -> Vector:
    """For each vector, the factor on `additions` that fits best, but not below zero."""
    factors = np.zeros(len(additions))
    for _ in range(steps):
        residuals, curvatures = expansion(start + factors[:, None, None] * additions)
        information = np.einsum("vik,vik,vik->v", curvatures, additions, additions)
        step = np.einsum("vik,vik->v", residuals, additions) / np.where(information > 0, information, np.inf)
        # Far from zero the curvature can vanish, so a later step at most doubles the factor.
        factors = (factors + np.where(factors > 0, np.minimum(step, factors), step)).clip(0)
    return factors


@dataclass(frozen=True)
class SmallModel:
    """Every array has the label vectors on its first axis."""

    means: Matrix
    """Of the variables in training. They fill any gaps."""
    intercepts: Matrix
    slopes: Matrix
    """Variables by scores, in the variables' own units."""

    @classmethod
    def of(cls, outcome: Outcome, stack: Values, variables: Matrix, ridge: float = LEAST_RIDGE) -> Self:
        """`variables` is vectors by samples by variables."""
        known = ~np.isnan(variables)
        means = variables.sum(axis=1, where=known) / known.sum(axis=1).clip(1)
        centred = np.nan_to_num(variables - means[:, None])
        spread = np.sqrt(np.square(centred).mean(axis=1))
        factors = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12 * np.abs(means))
        design = np.concatenate([np.ones((*stack.shape[:2], 1)), centred * factors[:, None]], axis=2)
        empty = outcome.empty_scores(stack)
        fitted = _fitted(
            outcome.expansion(stack), design, empty[:, None].repeat(stack.shape[1], axis=1), ridge
        )
        return cls(means, empty + fitted[:, 0], fitted[:, 1:] * factors[..., None])

    def scores(self, variables: Matrix) -> Matrix:
        return self.intercepts[:, None] + np.nan_to_num(variables - self.means[:, None]) @ self.slopes
