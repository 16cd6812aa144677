"""What held-out samples say for each candidate: how its scores follow what the base leaves unexplained.

It is the same least-squares reckoning for every outcome, so a whole stack of permutations takes a few sums.
"""

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.outcomes.labels import Labels
from widefold.outcomes.small_model import best_factors

# A candidate that the folds do not support keeps its direction, with little weight.
LEAST_CORRELATION = 0.02
# Log likelihoods are divided by this, since those of a few small folds are noisy.
TEMPERATURE = 3.0
SMALLEST_SHARE = 0.03
LONGEST_SHORT_SIGNATURE = 200
CLEAR_GAIN = 2.0
"""In standard errors."""
# Beside covariates, features count for nothing until their squared z statistic passes this.
LEAST_EVIDENCE = 2.0
NEWTON_STEPS = 4


class Evidence:
    """Arrays are candidates by label vectors, then samples by scores."""

    def __init__(self, labels: Labels, base: Matrix, additions: Matrix) -> None:
        self._base, self._additions = base, labels.outcome.centred(additions)
        self._expansion = labels.outcome.expansion(labels.values)
        self._residuals, self._curvatures = self._expansion(base)
        self._groups = labels.units.groups
        self._size = labels.units.independent_count() * max(labels.outcome.width - 1, 1)
        self.correlations, self.factors = self._agreement(self._additions)
        """Each candidate's correlation with the residuals, and the factor that fits it to them."""

    def shares(self, entrants: Indices, feature_counts: Matrix, per_preparation: int) -> Matrix:
        """Of the candidates that `entrants` lists for each vector. Long ones join only for a clear gain."""
        entered = np.zeros(self.correlations.shape, bool)
        np.put_along_axis(entered, entrants, True, axis=0)
        merits = np.where(entered, -self._size / 2 * np.log1p(-(self.correlations**2)), -np.inf)
        # A model prepares its matrix in one way, so that is chosen and not averaged.
        preparations = np.arange(len(merits))[:, None] // per_preparation
        merits[preparations != merits.argmax(axis=0) // per_preparation] = -np.inf
        is_short = np.isfinite(merits) & (feature_counts <= LONGEST_SHORT_SIGNATURE)
        short = _in_proportion(np.where(is_short | ~is_short.any(axis=0), merits, -np.inf))
        everyone = _in_proportion(merits)
        return np.where(self._clearly_better(everyone, short), everyone, short)

    def overall_factors(self, weights: Matrix, cautious: bool) -> Vector:
        """What to multiply each vector's weights by."""
        blended = self._blended(weights)
        factors = best_factors(self._expansion, self._base, blended, NEWTON_STEPS)
        if cautious:
            squared_z = self._size * self._agreement(blended[None])[0][0] ** 2
            return factors * (1 - LEAST_EVIDENCE / squared_z).clip(0)
        return np.maximum(factors, LEAST_CORRELATION)

    def _agreement(self, additions: Matrix) -> tuple[Matrix, Matrix]:
        lengths = np.sqrt(
            np.einsum("cvik,cvik->cv", additions, additions)
            * np.einsum("vik,vik->v", self._residuals, self._residuals)
        )
        products = np.einsum("cvik,vik->cv", additions, self._residuals)
        correlations = (products / np.where(lengths > 0, lengths, 1)).clip(LEAST_CORRELATION, 0.999)
        information = np.einsum("cvik,cvik,vik->cv", additions, additions, self._curvatures)
        return correlations, correlations * lengths / np.where(information > 0, information, 1)

    def _blended(self, weights: Matrix) -> Matrix:
        return np.einsum("cv,cvik->vik", weights, self._additions)

    def _clearly_better(self, first: Matrix, second: Matrix) -> Vector:
        """By the paired losses, in which a group's samples and repeats count as one."""
        blended = np.stack([self._blended(shares * self.factors) for shares in (first, second)])
        blended *= self._agreement(blended)[1][..., None, None]
        ours, theirs = ((self._curvatures * blended / 2 - self._residuals) * blended).sum(axis=-1)
        order = self._groups.argsort(kind="stable")
        gains = np.add.reduceat(
            (theirs - ours)[:, order], np.unique(self._groups[order], return_index=True)[1], axis=1
        )
        return gains.mean(axis=1) > CLEAR_GAIN * gains.std(axis=1) / np.sqrt(gains.shape[1])


def _in_proportion(merits: Matrix) -> Matrix:
    likelihoods = np.exp((merits - merits.max(axis=0)) / TEMPERATURE)
    likelihoods[likelihoods < np.minimum(SMALLEST_SHARE * likelihoods.sum(axis=0), 1)] = 0
    return likelihoods / likelihoods.sum(axis=0)
