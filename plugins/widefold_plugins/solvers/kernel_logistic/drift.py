"""The intercepts that keep new samples from drifting to the larger class.

With many features a training sample is most like itself, so its own score flatters it. One Newton step
takes each sample's influence out of its score, and the intercepts are balanced on what is left.
"""

import numpy as np
from scipy.special import softmax

from widefold import Indices, Matrix, Vector
from widefold_plugins.solvers.kernel_logistic.fit import Fit, class_ridge

ROUNDS = 12
TINY = 1e-9


def left_out_scores(kernel: Matrix, fit: Fit, ridge: float) -> Matrix:
    """Samples by classes: about what each would score if it were left out and the intercepts were kept."""
    scores = fit.scores(kernel)
    centred = kernel - kernel.mean(axis=0)
    prior = (centred - centred.mean(axis=1, keepdims=True)) / class_ridge(ridge)
    classes, chances = scores.shape[1], softmax(scores, axis=1)
    # Each class is taken by itself, with the curvature that is exact for two.
    for code, curvature in enumerate((chances * (1 - chances)).T * classes / (classes - 1)):
        leverage = np.linalg.solve(np.eye(len(kernel)) + prior * curvature, prior).diagonal()
        scores[:, code] -= leverage * fit.residuals[code] / (1 - leverage * curvature)
    return scores


def balancing_offsets(scores: Matrix, y: Indices) -> Vector:
    """What to add to each class's scores for the least log loss, the classes weighing the same."""
    offsets, is_own = np.zeros(scores.shape[1]), y[:, None] == np.arange(scores.shape[1])
    weights = 1 / np.bincount(y)[y] / scores.shape[1]
    for _ in range(ROUNDS):
        chances = softmax(scores + offsets, axis=1)
        # At the optimum a class misses as much of its own samples as it takes of the others.
        missed, taken = weights @ (is_own * (1 - chances)), weights @ (~is_own * chances)
        offsets += np.log((missed + TINY) / (taken + TINY)) / 3
    return offsets
