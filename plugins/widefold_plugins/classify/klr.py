from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from widefold import Data, Indices, Matrix, State
from widefold_plugins.classify.gaussian import expansion_values, gaussian, usual_gamma
from widefold_plugins.classify.kernel_logistic.fit import Fit, fit_logistic
from widefold_plugins.classify.scaling import fit_scaling, scaled
from widefold_plugins.classify.tuning import SelfTuning, noted

RIDGES = np.logspace(1, -4, 11)
PATIENCE = 3


class Klr(SelfTuning):
    """Kernel logistic regression: a curved rule that uses every feature.

    It standardizes the features and fits probabilities with a Gaussian kernel. Every feature counts
    equally in the kernel, so a few informative ones drown among thousands: screen first, or use
    classify.fivm, which chooses its own.
    """

    name = "classify.klr"

    gamma: float | None = Field(None, gt=0, le=1e6)
    """The kernel is exp(-gamma * squared distance). By default, one over the number of features."""
    ridge: float | None = Field(None, ge=1e-6, le=1e6)
    """The penalty, beside the summed log loss. By default the best on held-out samples, 10 to 0.0001."""

    def fit(self, data: Data) -> State:
        scaling = fit_scaling(data.x)
        z = scaled(scaling, data.x)
        gamma = self.gamma or usual_gamma(z)
        kernel = gaussian(z, z, gamma)
        ridge, notes = (self.ridge, []) if self.ridge else self._tuned_ridge(kernel, data)
        support, fit = self.expand(kernel, data.y, ridge)
        return {
            **scaling,
            **noted(notes, fit.converged),
            "support": z[support],
            "gamma": np.array(gamma),
            "ridge": np.array(ridge),
            "coefficients": fit.coefficients,
            "intercepts": fit.intercepts + self.prior_shift(data.y),
        }

    def expand(self, kernel: Matrix, y: Indices, ridge: float) -> tuple[Indices, Fit]:
        """The samples that the model keeps, and its fit."""
        return np.arange(len(y)), fit_logistic(kernel, y, ridge)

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

    def _tuned_ridge(self, kernel: Matrix, data: Data) -> tuple[float, list[str]]:
        def path(train: Indices, held_out: Indices) -> Iterator[Matrix]:
            own, other = kernel[np.ix_(train, train)], kernel[np.ix_(held_out, train)]
            y, guess = data.y[train], None
            shift = self.prior_shift(y)
            for ridge in RIDGES:
                fit = fit_logistic(own, y, ridge, guess)
                guess = fit.scores(own)
                yield fit.scores(other) + shift

        tuning = self.tuning(data.response, "log loss")
        return float(RIDGES[tuning.best_of_folds(path, PATIENCE)]), tuning.notes()
