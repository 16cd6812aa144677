"""The per-feature tests that fit a linear model."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from widefold import Method
from widefold_plugins.solvers.linear.evidence import Evidence, Moderation, fit_evidence
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.fit import feature_means
from widefold_plugins.test.per_feature import Models, PerFeatureTest


class LinearTest(PerFeatureTest[Evidence]):
    takes_scales = ("log", "log-counts", "beta", "proportions", "genotypes")

    def moderation(self) -> Moderation:
        return "none"

    def models(self, experiment: Experiment) -> Models[Evidence]:
        data = experiment.data
        test = partial(fit_evidence, data, moderation=self.moderation())
        means = feature_means(data)
        if data.has_missing:
            means[np.isnan(data.x).all(axis=0)] = np.nan
        return Models(slice(None), means, lambda: data.x, test)

    def model_summary(self, evidence: Evidence) -> dict[str, Any]:
        if self.moderation() == "none":
            return {}
        return {"trend": self.moderation() == "trend", **super().model_summary(evidence)}


class TrendedTest(LinearTest):
    """A test that shares variances between features."""

    trend: bool | None = None
    """Let the prior variance follow a feature's mean, as counts need. By default, on after normalize.cpm."""

    def following(self, earlier: Sequence[Method]) -> Self:
        from_counts = any(method.gives_scale in ("log-counts", "tpm") for method in earlier)
        return self.model_copy(update={"trend": from_counts}) if self.trend is None else self

    def moderation(self) -> Moderation:
        return "trend" if self.trend else "constant"
