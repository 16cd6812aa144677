from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from widefold import Data, Indices, Matrix, State, Vector
from widefold_plugins.classify.tuning import SelfTuning, noted
from widefold_plugins.solvers.gaussian import expansion_values, gaussian, usual_gamma
from widefold_plugins.solvers.kernel_logistic.fit import Fit, fit_logistic
from widefold_plugins.solvers.scaling import fit_scaling, scaled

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
        ridge, shift, notes = self._tuned(kernel, data)
        support, fit = self.expand(kernel, data.y, ridge)
        return {
            **scaling,
            **noted(notes, fit.converged),
            "support": z[support],
            "gamma": np.array(gamma),
            "ridge": np.array(ridge),
            "coefficients": fit.coefficients,
            "intercepts": fit.intercepts + shift,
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

    def _tuned(self, kernel: Matrix, data: Data) -> tuple[float, Vector, list[str]]:
        """The ridge, what to add to the intercepts, and notes."""
        if self.ridge and not self.balanced:
            return self.ridge, self.prior_shift(data.y), []
        ridges, offsets = [self.ridge] if self.ridge else RIDGES, []
        tuning = self.tuning(data.response, "log loss")

        def path(train: Indices, held_out: Indices) -> Iterator[Matrix]:
            own, other = kernel[np.ix_(train, train)], kernel[np.ix_(held_out, train)]
            y, guess = data.y[train], None
            for ridge in ridges:
                fit = fit_logistic(own, y, ridge, guess)
                guess = fit.scores(own)
                yield fit.scores(other) + self.prior_shift(y)

        # With many features a training sample is most like itself, and new ones drift to the larger class.
        def without_drift(folds: tuple[Matrix, ...]) -> list[Matrix]:
            scores = np.concatenate(folds)
            offsets.append(tuning.offsets(scores) if self.balanced else np.zeros(len(data.classes)))
            return [scores + offsets[-1]]

        paths = zip(*(path(*fold) for fold in tuning.folds), strict=True)
        best = tuning.best(map(without_drift, paths), PATIENCE) or 0
        return float(ridges[best]), self.prior_shift(data.y) + offsets[best], tuning.notes()
