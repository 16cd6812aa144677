from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from widefold import Data, Fits, Fold, Indices, Labels, Matrix, PathFitter, PathScorer, State, each_signature
from widefold_plugins.classify.tuned import Tuned, settled
from widefold_plugins.solvers.gaussian import expansion_values, gaussian, usual_gamma
from widefold_plugins.solvers.kernel_logistic.drift import balancing_offsets, left_out_scores
from widefold_plugins.solvers.kernel_logistic.fit import Fit, fit_logistic
from widefold_plugins.solvers.scaling import fit_scaling, scaled

RIDGES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001)


class Klr(Tuned):
    """Kernel logistic regression: a curved rule that uses every feature.

    It standardizes the features and fits probabilities with a Gaussian kernel. Every feature counts
    equally in the kernel, so a few informative ones drown among thousands: screen first, or use
    classify.fivm, which chooses its own.
    """

    name = "classify.klr"
    title = "kernel logistic regression"
    criterion = "log_loss"

    gamma: float | None = Field(None, gt=0, le=1e6)
    """The kernel is exp(-gamma * squared distance). By default, one over the number of features."""
    ridge: float | None = Field(None, ge=1e-6, le=1e6)
    """The penalty, beside the summed log loss. By default it is tuned, from 10 to 0.0001."""

    def path(self) -> Sequence[Self]:
        return self.trying("ridge", RIDGES)

    def fit(self, data: Data) -> State:
        scaling, z, gamma = self._standardized(data)
        support, fit = self._rule(gaussian(z, z, gamma), data.y)
        return {
            **scaling,
            "converged": np.array(fit.converged),
            "support": z[support],
            "gamma": np.array(gamma),
            "ridge": np.array(self.ridge),
            "coefficients": fit.coefficients,
            "intercepts": fit.intercepts,
        }

    def prepare(self, fold: Fold) -> PathScorer:
        return each_signature(fold, self._fitter)

    def expand(self, kernel: Matrix, y: Indices, full: Fit) -> tuple[Indices, Fit]:
        """The samples that the model keeps, and its fit, given the fit with all of them."""
        return np.arange(len(y)), full

    def apply(self, state: State, data: Data) -> Matrix:
        return expansion_values(state, data.x)

    def complexity(self) -> float:
        return -(self.ridge or 0.0)

    def describe(self, state: State) -> dict[str, Any]:
        return {
            "gamma": float(state["gamma"]),
            "ridge": float(state["ridge"]),
            "samples_kept": len(state["support"]),
        }

    def _standardized(self, train: Data) -> tuple[State, Matrix, float]:
        scaling = fit_scaling(train.x)
        z = scaled(scaling, train.x)
        return scaling, z, self.gamma or usual_gamma(z)

    def _fitter(self, fold: Fold) -> PathFitter:
        scaling, z, gamma = self._standardized(fold.train)
        own, across = gaussian(z, z, gamma), gaussian(scaled(scaling, fold.held_out.x), z, gamma)

        def fits(labels: Labels, settings: Sequence[Self]) -> Fits:
            for setting in settings:
                rules = (setting._rule(own, y) for y in labels.values)
                yield (
                    np.stack([fit.scores(across[:, support]) for support, fit in rules]),
                    [None] * len(labels),
                )

        return fits

    def _rule(self, kernel: Matrix, y: Indices) -> tuple[Indices, Fit]:
        full = fit_logistic(kernel, y, ridge := settled(self.ridge))
        shift = (
            balancing_offsets(left_out_scores(kernel, full, ridge) + self.prior_shift(y), y)
            if self.balanced
            else 0
        )
        support, fit = self.expand(kernel, y, full)
        return support, replace(fit, intercepts=fit.intercepts + self.prior_shift(y) + shift)
