"""What the data say of each feature's tested coefficients, in units of its noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc

from widefold import Data, Indices, Matrix, Vector
from widefold_plugins.linear.fit import Fit, Pattern, feature_means, fit_stratum, patterns_of
from widefold_plugins.linear.prior import Prior, fit_prior, no_prior, unbiased_logs
from widefold_plugins.linear.strata import Stratum

Moderation = Literal["none", "constant", "trend"]
SMALLEST_P = 1e-300


def upper_tail(gain: Vector, count: Vector | int, dof: Vector | float) -> Vector:
    """The p-value of a sum of `count` squared scores: an F test, or chi-square for a known variance."""
    known = np.isinf(dof)
    if known.all():
        return chdtrc(count, gain)
    tail = fdtrc(count, np.where(known, 1, dof), gain / count)
    return np.where(known, chdtrc(count, gain), tail) if known.any() else tail


@dataclass(frozen=True, eq=False)
class Block:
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
    scores: Matrix
    """Coefficients by features. Under the null, independent normals over one estimated deviation."""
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
        p = upper_tail(gain, self.count, self.dof)
        return gain / self.count, np.where((gain == 0) & (self.count > 0), 1.0, p)

    def blocks(self) -> Iterator[Block]:
        for pattern, triangle in zip(self.patterns, self.triangles, strict=True):
            features = pattern.features[self.count[pattern.features] > 0]
            if features.size:
                kept = np.flatnonzero(triangle.diagonal())
                dof = float(self.dof[features[0]])
                yield Block(features, len(pattern.rows), kept, triangle[np.ix_(kept, kept)], dof)

    def products(self, block: Block, features: Indices) -> Matrix:
        """Of the block's columns with these of its features."""
        return block.triangle.T @ self.scores[block.kept[:, None], features]


def weigh(data: Data, strata: list[Stratum], moderation: Moderation) -> Evidence:
    patterns = patterns_of(data)
    means = feature_means(data) if moderation == "trend" else None
    parts = []
    for stratum in strata:
        share = _within_share(data.x, patterns, stratum)
        fit = fit_stratum(data.x, patterns, stratum, share)
        prior = no_prior(fit) if moderation == "none" else fit_prior(fit, means)
        parts.append(_standardised(fit, prior, patterns, share))
    return parts[0] if len(parts) == 1 else _joined(parts, strata)


def _standardised(fit: Fit, prior: Prior, patterns: list[Pattern], within_share: float) -> Evidence:
    deviation, dof = np.sqrt(prior.posterior(fit.variance, fit.dof, prior.variance)), fit.dof + prior.dof
    if len(fit.scores) == 1:
        # As in limma's t test, no estimate counts for more than all the residuals together.
        dof = dof.clip(None, fit.dof.sum())
    count = np.full(len(dof), np.nan)
    for pattern, triangle in zip(patterns, fit.triangles, strict=True):
        count[pattern.features] = np.count_nonzero(triangle.diagonal()) or np.nan
    exact = np.flatnonzero(deviation == 0)
    count[exact[fit.scores[:, exact].any(axis=0)]] = np.nan
    count[dof == 0] = np.nan
    deviation[exact] = np.inf
    scores = np.divide(fit.scores, deviation, out=fit.scores)
    return Evidence(scores, fit.effects, count, dof, patterns, fit.triangles, [prior], within_share)


def _joined(parts: list[Evidence], strata: list[Stratum]) -> Evidence:
    """The strata are independent, but each has a variance of its own. So each one's scores are given
    the length that has the same p-value under a known variance, which makes them standard normal."""
    size, width = sum(len(part.scores) for part in parts), len(parts[0].dof)
    scores, effects = np.zeros((size, width)), np.empty((size, width))
    triangles = [np.zeros((size, size)) for _ in parts[0].patterns]
    count = np.zeros(width)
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
    return Evidence(scores, effects, count, np.full(width, np.inf), parts[0].patterns, triangles, priors, 0.0)


def _within_share(x: Matrix, patterns: list[Pattern], stratum: Stratum) -> float:
    """The features' typical share of variance within groups, by which larger groups get more weight."""
    if stratum.averaged is None:
        return 0.0
    codes = stratum.averaged.codes
    sizes = np.bincount(codes)
    if np.ptp(sizes) == 0 and all(len(pattern.rows) == len(x) for pattern in patterns):
        return 0.0
    blocked = replace(stratum, columns=np.hstack([np.eye(len(sizes))[codes], stratum.columns]), averaged=None)
    within, between = fit_stratum(x, patterns, blocked), fit_stratum(x, patterns, stratum)
    both = within.noisy & between.noisy
    if not both.any():
        return 0.0
    logs = [unbiased_logs(fit.variance[both], fit.dof[both]).mean() for fit in (between, within)]
    # A group mean's variance is the shared part, plus the other part over the group's size.
    shared = max(np.exp(logs[0] - logs[1]) - (1 / sizes).mean(), 0)
    return float(1 / (1 + shared))
