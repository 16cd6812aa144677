"""What the data say of each feature's tested coefficients, in units of its noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtri, stdtr

from widefold import Data, Indices, Matrix, Vector
from widefold.numerics import CACHE_CELLS, runs_within
from widefold_plugins.solvers.linear.fit import Fit, Pattern, feature_means, fit_stratum, patterns_of
from widefold_plugins.solvers.linear.prior import Prior, fit_prior, no_prior
from widefold_plugins.solvers.linear.shuffles import linear_null
from widefold_plugins.solvers.linear.strata import Stratum
from widefold_plugins.solvers.linear.tails import SMALLEST_P, upper_tail
from widefold_plugins.solvers.linear.uneven_groups import UnevenGroups

Moderation = Literal["none", "constant", "trend"]


def few_at_a_time(features: Indices, cells_each: int = 16) -> Iterator[Indices]:
    return (features[run] for run in runs_within(CACHE_CELLS, len(features), cells_each))


@dataclass(frozen=True, eq=False)
class Testable:
    """The testable features that miss the same samples."""

    features: Indices
    samples: int
    kept: Indices
    """The tested coefficients that add something on those samples."""
    triangle: Matrix
    """Their columns, in the coordinates of the scores."""
    dof: float

    @property
    def gram(self) -> Matrix:
        return self.triangle.T @ self.triangle


@dataclass(frozen=True, eq=False)
class Evidence:
    data: Data
    strata: list[Stratum]
    scores: Matrix
    """Coefficients by features. Under the null, independent normals over one estimated deviation."""
    deviation: Vector
    effects: Matrix
    count: Vector
    """How many coefficients each feature's samples can test; NaN if there is no test."""
    dof: Vector
    """Of each feature's variance estimate."""
    patterns: list[Pattern]
    triangles: list[Matrix]
    priors: list[Prior]
    """One for each stratum."""
    within_share: float

    def f_test(self) -> tuple[Vector, Vector]:
        gain = np.einsum("ij,ij->j", self.scores, self.scores)
        p = np.full(len(gain), np.nan)
        for testable in self.testables():
            for features in few_at_a_time(testable.features, cells_each=2):
                p[features] = upper_tail(gain[features], len(testable.kept), testable.dof)
        p[(gain == 0) & (self.count > 0)] = 1
        return gain / self.count, p

    def errors(self) -> Vector:
        """The standard errors, where one coefficient is tested."""
        errors = np.full(len(self.dof), np.nan)
        for testable in self.testables():
            errors[testable.features] = self.deviation[testable.features] / testable.triangle[0, 0]
        return errors

    def beyond(self, least: float) -> Vector:
        """The p-values of one coefficient's size being at most `least` (McCarthy and Smyth 2009)."""
        size, errors = np.abs(self.effects[0]), self.errors()
        with np.errstate(divide="ignore"):
            return stdtr(self.dof, (least - size) / errors) + stdtr(self.dof, (-least - size) / errors)

    def shuffled_p(self) -> Iterator[Matrix]:
        for stratum, prior in zip(self.strata, self.priors, strict=True):
            yield from linear_null(self.data, self.patterns, stratum, prior, self.within_share)

    def testables(self) -> Iterator[Testable]:
        for pattern, triangle in zip(self.patterns, self.triangles, strict=True):
            features = pattern.features[self.count[pattern.features] > 0]
            if features.size:
                kept = np.flatnonzero(triangle.diagonal())
                dof = float(self.dof[features[0]])
                yield Testable(features, len(pattern.rows), kept, triangle[np.ix_(kept, kept)], dof)

    def products(self, testable: Testable, features: Indices) -> Matrix:
        """Of the block's columns with these of its features."""
        return testable.triangle.T @ self.scores[testable.kept[:, None], features]


def fit_evidence(data: Data, strata: list[Stratum], moderation: Moderation) -> Evidence:
    patterns = patterns_of(data)
    means = feature_means(data) if moderation == "trend" else None
    parts = []
    for stratum in strata:
        uneven = UnevenGroups.of(data.x, patterns, stratum)
        share = uneven.within_share if uneven else 0.0
        fit = fit_stratum(data.x, patterns, stratum, share)
        prior = no_prior(len(fit.dof)) if moderation == "none" else fit_prior(fit.variance, fit.dof, means)
        variance = prior.posterior(fit.variance, fit.dof, prior.variance)
        variance = uneven.corrected(variance, patterns, stratum) if uneven else variance
        parts.append(_standardised(data, stratum, fit, variance, prior, patterns, share))
    return parts[0] if len(parts) == 1 else _joined(parts)


def _standardised(
    data: Data,
    stratum: Stratum,
    fit: Fit,
    variance: Vector,
    prior: Prior,
    patterns: list[Pattern],
    share: float,
) -> Evidence:
    deviation, dof = np.sqrt(variance, out=variance), fit.dof + prior.dof
    if len(fit.scores) == 1:
        # As in limma's t test, no estimate counts for more than all the residuals together.
        dof = dof.clip(None, fit.dof.sum())
    count = np.full(len(dof), np.nan)
    for pattern, triangle in zip(patterns, fit.triangles, strict=True):
        count[pattern.features] = np.count_nonzero(triangle.diagonal()) or np.nan
    exact = np.flatnonzero(deviation == 0)
    count[exact[fit.scores[:, exact].any(axis=0)]] = np.nan
    count[dof == 0] = np.nan
    scores = np.divide(fit.scores, np.where(deviation == 0, np.inf, deviation), out=fit.scores)
    return Evidence(
        data, [stratum], scores, deviation, fit.effects, count, dof, patterns, fit.triangles, [prior], share
    )


def _joined(parts: list[Evidence]) -> Evidence:
    """The strata are independent, but each has a variance of its own. So each one's scores are given
    the length that has the same p-value under a known variance, which makes them standard normal."""
    size, width = sum(len(part.scores) for part in parts), len(parts[0].dof)
    scores, effects = np.zeros((size, width)), np.empty((size, width))
    triangles = [np.zeros((size, size)) for _ in parts[0].patterns]
    count, strata = np.zeros(width), [part.strata[0] for part in parts]
    for part, stratum in zip(parts, strata, strict=True):
        statistic, p = part.f_test()
        stretch = chdtri(part.count, p.clip(SMALLEST_P)) / np.where(statistic > 0, statistic * part.count, 1)
        scores[stratum.tested] = part.scores * np.sqrt(np.nan_to_num(stretch))
        effects[stratum.tested] = part.effects
        for whole, triangle, pattern in zip(triangles, part.triangles, part.patterns, strict=True):
            if np.isfinite(part.count[pattern.features]).any():
                whole[np.ix_(stratum.tested, stratum.tested)] = triangle
    for whole, pattern in zip(triangles, parts[0].patterns, strict=True):
        count[pattern.features] = np.count_nonzero(whole.diagonal())
    count[(count == 0) | np.all([np.isnan(part.count) for part in parts], axis=0)] = np.nan
    priors = [prior for part in parts for prior in part.priors]
    data, patterns, dof = parts[0].data, parts[0].patterns, np.full(width, np.inf)
    share = parts[-1].within_share
    return Evidence(
        data, strata, scores, np.ones(width), effects, count, dof, patterns, triangles, priors, share
    )
