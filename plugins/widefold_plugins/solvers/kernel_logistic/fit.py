"""Kernel logistic regression on a given kernel matrix."""

from dataclasses import dataclass

import numpy as np

from widefold import Indices, Matrix, Vector
from widefold_plugins.solvers.kernel_logistic.solver import SAFETY, solve


@dataclass(frozen=True)
class Fit:
    objective: float
    coefficients: Matrix
    """Classes by training samples."""
    intercepts: Vector
    residuals: Matrix
    """Labels minus probabilities, classes by training samples."""
    converged: bool

    def scores(self, kernel: Matrix) -> Matrix:
        """Samples by classes, from the samples' kernel with the training samples."""
        return kernel @ self.coefficients.T + self.intercepts


def class_ridge(ridge: float) -> float:
    """The penalty on each class's function that makes `ridge` the usual one for two classes."""
    return 2.0 * ridge


def fit_logistic(kernel: Matrix, y: Indices, ridge: float, guess: Matrix | None = None) -> Fit:
    """`guess` is scores near the answer, samples by classes. Every class must occur in `y`."""
    start = np.zeros((y.max() + 1, len(y))) if guess is None else np.ascontiguousarray(guess.T)
    # Writable arrays in C order, so that the solver is compiled only once.
    objective, bound, *solution = solve(
        np.ascontiguousarray(kernel), y.copy(), class_ridge(ridge), start, np.inf
    )
    coefficients, intercepts, residuals = solution
    return Fit(objective, coefficients, intercepts, residuals, objective - bound < SAFETY * (1 + objective))
