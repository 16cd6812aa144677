import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import stdtrit

from widefold import Data, Indices, InputError, Mask, Vector
from widefold.numerics import q_values
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.linear.bootstrap_null import bootstrap_tail
from widefold_plugins.solvers.linear.evidence import Evidence, Moderation, Testable, few_at_a_time
from widefold_plugins.solvers.linear.gaussian_null import (
    DIRECTIONS,
    DIRECTIONS_WITH_GAPS,
    GaussianNull,
    SidakNull,
)
from widefold_plugins.solvers.linear.selecting import class_summary, model_classes
from widefold_plugins.solvers.linear.subsets import MOST_FOR_HULL, Curves, Search, entry_slopes
from widefold_plugins.test.linear import TrendedTest
from widefold_plugins.test.per_feature import Decisions, inflation

FEWEST_DRAWS, MOST_DRAWS = 100, 10_000
CLASS_LEVEL = 0.01
"""A called feature's class takes at least the coefficients that are significant at this level."""


class RateDistortionTest(TrendedTest):
    """Finds the features that change, and which coefficients change in each.

    All features pay one price per coefficient, and the statistic is the highest price at which a
    feature still buys any. That beats the F test when few coefficients are at work, as step coding
    often makes them in a time course; the default combination with the F test limits the loss when
    many are. The false discovery rate is of features: the model classes are descriptive. The
    formulas are reconstructed from a talk, not taken from the paper.
    """

    name = "test.rate_distortion"
    title = "the rate-distortion test"
    citation = "Jörnsten (2009), Journal of Computational and Graphical Statistics 18:613"
    selects = True

    search: Search = "hull"
    """Try every subset ("hull"), or add or drop one coefficient at a time. Past 12 coefficients it is
    always "forward"."""
    null: Literal["gaussian", "bootstrap"] = "gaussian"
    """Take p-values from normal theory, or from resampled residuals."""
    combined: bool | None = None
    """Take the better of this test and the F test, and pay for having tried both. By default on,
    except with the bootstrap."""
    moderated: bool = True
    """Shrink the variances, as test.moderated does."""

    @model_validator(mode="after")
    def _null_suits_the_test(self) -> Self:
        if self.null == "bootstrap" and self.combined:
            raise ValueError('the combined test needs null = "gaussian". Remove one of the two.')
        if self.null == "bootstrap" and self.alpha < 1 / MOST_DRAWS:
            raise ValueError(f'an alpha below {1 / MOST_DRAWS:g} needs null = "gaussian".')
        return self

    def check(self, data: Data) -> None:
        super().check(data)
        if self.null == "bootstrap" and len(self.experiment_for(data).strata) > 1:
            raise InputError(
                "the bootstrap cannot test terms within groups and terms between them at once. "
                'Name one kind in `terms`, or use null = "gaussian".'
            )

    def moderation(self) -> Moderation:
        return super().moderation() if self.moderated else "none"

    def correction(self, evidence: Evidence) -> Correction:
        return Correction() if self.null == "bootstrap" else super().correction(evidence)

    def decide(self, evidence: Evidence, corrected: Correction) -> Decisions:
        search = self.search if len(evidence.scores) <= MOST_FOR_HULL else "forward"
        slopes = np.full(len(evidence.dof), np.nan)
        for testable in evidence.testables():
            for features in few_at_a_time(testable.features):
                slopes[features] = entry_slopes(testable.gram, evidence.products(testable, features), search)
        combined = self.null == "gaussian" and self.combined is not False
        if self.null == "bootstrap":
            draws = max(FEWEST_DRAWS, math.ceil(1 / self.alpha))
            p, by_slope = bootstrap_tail(slopes, evidence, search, draws), slopes > 0
        else:
            p, by_slope = _gaussian_tail(slopes, evidence, search, combined)
        summary: dict[str, Any] = inflation(slopes, p)
        q = q_values(p := corrected(p))
        called = q <= self.alpha
        cut_off = slopes.min(where=called & by_slope, initial=np.inf)

        def choose(testable: Testable, features: Indices, curves: Curves) -> Indices:
            price = min(cut_off, stdtrit(testable.dof, CLASS_LEVEL / 2) ** 2)
            # Just under its own entry slope, so that no called feature is left with nothing.
            return curves.chosen(slopes[features].clip(None, price) * (1 - 1e-9))

        classes = model_classes(evidence, called, search, choose)
        summary |= {"search": search, "combined": combined, "slope": None if np.isinf(cut_off) else cut_off}
        return Decisions(slopes, p, q, called, classes, summary | class_summary(classes, called))


def _gaussian_tail(slopes: Vector, evidence: Evidence, search: Search, combined: bool) -> tuple[Vector, Mask]:
    """The p-values, and where it is the slope and not the F test that gives them."""
    data, p, by_slope = evidence.data, evidence.f_test()[1], slopes > 0
    nulls: dict[tuple[bytes, float], GaussianNull | SidakNull] = {}
    for testable in evidence.testables():
        # Samples that are replicates of each other leave the same design when they are missing.
        key = (testable.gram.round(9) + 0.0).tobytes(), testable.dof
        if key not in nulls and not 1 < len(testable.kept) <= len(evidence.scores) <= MOST_FOR_HULL:
            nulls[key] = SidakNull(testable)
        elif key not in nulls:
            directions = DIRECTIONS if testable.samples == len(data.x) else DIRECTIONS_WITH_GAPS
            nulls[key] = GaussianNull(testable.triangle, testable.dof, search, directions, data.seed)
        for features in few_at_a_time(testable.features[by_slope[testable.features]]):
            tail = nulls[key].tail(slopes[features])
            if combined:
                # With one coefficient the two are the same test, and differ only by rounding.
                by_slope[features] = tail <= p[features] * (1 + 1e-9)
                tail = nulls[key].tail_of_smaller(np.minimum(tail, p[features]))
            p[features] = tail
    return p, by_slope
