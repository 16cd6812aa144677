from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from widefold import Data, InputError
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.cox.evidence import Cohort, CoxEvidence
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.test.linear import ADDITIVE_SCALES, mean_levels
from widefold_plugins.test.per_feature import Decisions, Models, PerFeatureTest


class CoxTest(PerFeatureTest[CoxEvidence]):
    """The score test of each feature in a Cox model, with hazard ratios: the usual choice for survival.

    The model holds the covariates and the batch, and treats tied times by Efron's rule. A hazard
    ratio is per unit of the feature, which for log2 values is a doubling. It takes no `design`.
    """

    name = "test.cox"
    title = "the score test in a Cox model"
    citation = "Cox (1972), Journal of the Royal Statistical Society B 34:187"
    version = 1
    responses = ("survival",)
    takes_scales = ADDITIVE_SCALES
    has_rough_null = True
    effect_title = "log hazard ratio"

    def check(self, data: Data) -> None:
        if self.design is not None:
            raise InputError("it takes no `design`. List what to adjust for as `covariates` under [data].")
        super().check(data)

    def models(self, experiment: Experiment) -> Models[CoxEvidence]:
        data = experiment.data
        return Models(
            slice(None),
            mean_levels(data),
            lambda: data.x,
            lambda strata: CoxEvidence(Cohort.of(data, strata[0])),
        )

    def relation(self, experiment: Experiment) -> str:
        return "go with the hazard"

    def decide(self, evidence: CoxEvidence, corrected: Correction) -> Decisions:
        effect, margin = evidence.effects[0], ndtri(0.975) * evidence.errors
        logs = {
            "hazard_ratio": effect,
            "hazard_ratio_low": effect - margin,
            "hazard_ratio_high": effect + margin,
        }
        with np.errstate(over="ignore"):
            ratios = {name: np.exp(values) for name, values in logs.items()}
        return replace(super().decide(evidence, corrected), columns=ratios)
