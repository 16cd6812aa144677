"""Tests of sets whose null turns the samples, and so keeps the correlation between the features.

Cleared of the nuisance columns, a feature is a vector with `dimensions` free coordinates. If it does
not change, the tested columns are just some random directions among those (Wu and others 2010).
"""

import numpy as np
from scipy.special import betainc, betaincinv, ndtr

from widefold import Indices, Matrix, Vector, kernel
from widefold.numerics import reciprocal
from widefold_plugins.solvers.linear.prior import fit_prior
from widefold_plugins.solvers.sets.gmt import Sets

CLEAR_CHANGE = 0.01
"""The p-value past which a feature's own change no longer counts towards its deviation."""
HALVINGS = 24
NEAR_THE_MEAN = 1e-2


class Cloud:
    """The features as such vectors. Directions come as frames by tested columns by units, orthonormal."""

    def __init__(self, cleared: Matrix, dimensions: int, means: Vector | None, sets: Sets) -> None:
        """With `means`, the prior of the variances follows a trend in them."""
        self.dimensions, self.sets = dimensions, sets
        # No rotation changes a length, so scaling by it keeps the tests exact.
        self.variance = np.einsum("ij,ij->j", cleared, cleared) / dimensions
        self.prior = fit_prior(self.variance, np.full(cleared.shape[1], float(dimensions)), means)
        self.points = np.multiply(cleared.T, reciprocal(self._deviations(self.variance))[:, None], order="C")

    def _deviations(self, variance: Vector) -> Vector:
        return np.sqrt(self.prior.posterior(variance, self.dimensions, self.prior.variance))

    def weighted(self, tested: Matrix) -> Matrix:
        """The points, with those that clearly change along these columns weighing more, as in fry."""
        usual = betaincinv((self.dimensions - len(tested)) / 2, len(tested) / 2, CLEAR_CHANGE)
        capped = self.variance * (_unexplained(self.points, tested[None])[:, 0] / usual).clip(1e-2, 1)
        return self.points * (self._deviations(self.variance) * reciprocal(self._deviations(capped)))[:, None]

    def directional_p(self, centres: Matrix, frames: Matrix) -> Matrix:
        """Sets by frames: the F test of the members' mean."""
        count, unexplained = frames.shape[1], _unexplained(centres, frames)
        return betainc((self.dimensions - count) / 2, count / 2, unexplained)

    def gains(self, frames: Matrix) -> Matrix:
        """Features by frames: the sum of squares along each."""
        return _gains(self.points, frames)

    def mixed_p(self, gains: Matrix, count: int, least_excess: float = -np.inf) -> Matrix:
        """Sets by frames, for the members' summed gains. It is 1 within `least_excess` deviations."""
        spectra, quotients = self._spectra(), self.sets.members @ gains / count
        mean = spectra.sum(axis=1, keepdims=True) / self.dimensions
        spread = (spectra**2).sum(axis=1, keepdims=True) / self.dimensions - mean**2
        deviation = np.sqrt(2 * spread.clip(1e-300) / (count * (self.dimensions + 2)))
        p, far = np.ones(quotients.shape), (quotients - mean > least_excess * deviation) & (mean > 0)
        p[far] = ndtr(-_deviates(spectra, np.nonzero(far)[0].copy(), quotients[far], self.dimensions, count))
        return p

    def _spectra(self) -> Matrix:
        """Each set's eigenvalues, falling. Those that do not fit are zero."""
        spectra = np.zeros((len(self.sets.names), min(self.dimensions, self.sets.sizes.max())))
        for spectrum, members in zip(spectra, self.sets.each(), strict=True):
            points = self.points[members]
            gram = points @ points.T if len(points) < points.shape[1] else points.T @ points
            spectrum[: len(gram)] = np.linalg.eigvalsh(gram)[::-1][: len(spectrum)]
        return spectra


def _gains(points: Matrix, frames: Matrix) -> Matrix:
    scores = (points @ frames.reshape(-1, frames.shape[2]).T).reshape(len(points), *frames.shape[:2])
    return np.einsum("ijk,ijk->ij", scores, scores)


def _unexplained(points: Matrix, frames: Matrix) -> Matrix:
    return (1 - _gains(points, frames) * reciprocal((points**2).sum(axis=1, keepdims=True))).clip(0, 1)


@kernel
def _deviates(spectra: Matrix, sets: Indices, quotients: Vector, dimensions: int, count: int) -> Vector:
    """Normal deviates with the tails of Rayleigh quotients, by Barndorff-Nielsen's saddlepoint formula.

    A quotient exceeds q if the sum of (eigenvalue - q) times chi-squares on `count` degrees is positive.
    """
    deviates, gaps = np.empty(len(sets)), np.empty(dimensions)
    for at, quotient in enumerate(quotients):
        for i in range(dimensions):
            gaps[i] = (spectra[sets[at], i] if i < spectra.shape[1] else 0.0) - quotient
        low, high = 1 / min(gaps[-1], -1e-12 * gaps[0]), 1 / max(gaps[0], 1e-12 * quotient)
        low, high = (0.0, high) if gaps.sum() < 0 else (low, 0.0)
        for _ in range(HALVINGS):
            point, slope = (low + high) / 2, 0.0
            for gap in gaps:
                slope += gap / (1 - point * gap)
            low, high = (point, high) if slope < 0 else (low, point)
        height, curve = 0.0, 0.0
        for gap in gaps:
            height += count * np.log1p(-point * gap)
            curve += count / 2 * (point * gap / (1 - point * gap)) ** 2
        root = np.sign(point) * np.sqrt(max(height, 0.0))
        deviates[at] = root + np.log(curve / height) / (2 * root) if abs(root) > NEAR_THE_MEAN else root
    return deviates
