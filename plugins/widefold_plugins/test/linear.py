"""The per-feature tests that fit a linear model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from widefold import Data, Method, Vector
from widefold_plugins.solvers.linear.evidence import Evidence, Moderation, fit_evidence
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.fit import feature_means
from widefold_plugins.test.per_feature import Models, PerFeatureTest, prior_summary

ADDITIVE_SCALES = ("log", "log-counts", "beta", "proportions", "genotypes")


def mean_levels(data: Data) -> Vector:
    means = feature_means(data)
    if data.has_missing:
        means[np.isnan(data.x).all(axis=0)] = np.nan
    return means


class LinearTest(PerFeatureTest[Evidence]):
    takes_scales = ADDITIVE_SCALES

    def moderation(self) -> Moderation:
        return "none"

    def models(self, experiment: Experiment) -> Models[Evidence]:
        data = experiment.data
        test = partial(fit_evidence, data, moderation=self.moderation())
        return Models(slice(None), mean_levels(data), lambda: data.x, test)

    def model_summary(self, evidence: Evidence) -> dict[str, Any]:
        if self.moderation() == "none":
            return {}
        return {"trend": self.moderation() == "trend", **prior_summary(evidence.priors)}


class TrendedTest(LinearTest):
    """A test that shares variances between features."""

    trend: bool | None = None
    """Let the prior variance follow a feature's mean, as counts need. By default, on after normalize.cpm."""

    def following(self, earlier: Sequence[Method]) -> Self:
        from_counts = any(method.gives_scale in ("log-counts", "tpm") for method in earlier)
        return self.model_copy(update={"trend": from_counts}) if self.trend is None else self

    def moderation(self) -> Moderation:
        return "trend" if self.trend else "constant"
