"""The pairwise rules, with the choice of a Gaussian kernel in place of the Gram matrix."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Fold, Labels, Matrix, Signatures, State
from widefold_plugins.classify.pairwise import PairwiseLinear
from widefold_plugins.solvers.dwd.pairs import class_scores
from widefold_plugins.solvers.gaussian import expansion_values, gaussian, usual_gamma
from widefold_plugins.solvers.scaling import fit_scaling, scaled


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
        scaling = fit_scaling(data.x, standardize=False)
        support = scaled(scaling, data.x)
        gamma = self.gamma or usual_gamma(support)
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

    def gram(self, fold: Fold) -> Matrix:
        if self.kernel == "linear":
            return fold.gram
        everyone = scaled(
            fit_scaling(fold.train.x, standardize=False), np.vstack([fold.train.x, fold.held_out.x])
        )
        train = everyone[: len(fold.train.x)]
        return gaussian(everyone, train, self.gamma or usual_gamma(train))

    def score_signatures(self, fold: Fold, labels: Labels, signatures: Signatures) -> Matrix:
        if self.kernel == "linear":
            return super().score_signatures(fold, labels, signatures)
        scores = np.zeros((*signatures.sizes.shape, len(fold.held_out.x), len(labels.classes)))
        for vector, signature in np.argwhere(signatures.sizes):
            part = fold.columns(signatures.order[vector, : signatures.sizes[vector, signature]])
            scores[vector, signature] = super().score_all_features(part, labels[vector : vector + 1])[0]
        return scores
