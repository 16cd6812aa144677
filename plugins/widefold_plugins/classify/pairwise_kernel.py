"""The pairwise rules, with the choice of a Gaussian kernel in place of the Gram matrix."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Fold, Matrix, Signatures, State
from widefold_plugins.classify.pairwise import PairwiseLinear
from widefold_plugins.solvers.dwd.pairs import class_scores
from widefold_plugins.solvers.gaussian import expansion_values, gaussian, usual_gamma
from widefold_plugins.solvers.scaling import fit_scaling, scaled
from widefold_plugins.solvers.signature_grams import Grams


class PairwiseKernel(PairwiseLinear):
    kernel: Literal["linear", "gaussian"] = "linear"
    """For a curved rule, "gaussian": exp(-gamma * squared distance)."""
    gamma: float | None = Field(None, gt=0)
    """For the Gaussian kernel. By default, one over the features' summed variances."""

    @model_validator(mode="after")
    def _gamma_has_a_kernel(self) -> Self:
        if self.gamma and self.kernel == "linear":
            raise ValueError('gamma belongs to the Gaussian kernel, so add kernel = "gaussian"')
        return self

    def fit(self, data: Data) -> State:
        if self.kernel == "linear":
            return super().fit(data)
        scaling, support, gamma = self._centred(data)
        fits = self.fit_grams(gaussian(support, support, gamma), data.response)
        return {
            **scaling,
            "support": support,
            "gamma": np.array(gamma),
            "coefficients": fits.coefficients[0],
            "class_count": np.array(len(data.classes)),
            **fits.state(),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        if self.kernel == "linear":
            return super().apply(state, data)
        return class_scores(expansion_values(state, data.x), int(state["class_count"]))

    def grams(self, fold: Fold, signatures: Signatures) -> Grams:
        if self.kernel == "linear":
            yield from super().grams(fold, signatures)
            return
        for vectors, which, part in signatures.each(fold):
            scaling, train, gamma = self._centred(part.train)
            yield (
                vectors,
                np.array([which]),
                gaussian(np.vstack([train, scaled(scaling, part.held_out.x)]), train, gamma),
            )

    def _centred(self, train: Data) -> tuple[State, Matrix, float]:
        scaling = fit_scaling(train.x, standardize=False)
        centred = scaled(scaling, train.x)
        return scaling, centred, self.gamma or usual_gamma(centred)
