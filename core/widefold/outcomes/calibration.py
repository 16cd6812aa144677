"""Turns class scores into probabilities by one factor, which never changes the predicted class."""

import numpy as np

from widefold.numerics.arrays import Indices, Matrix

# Bounds on the factor, for scores of unit spread. The lower keeps the classes in order.
FLATTEST, SHARPEST = 1e-3, 1e3
HALVINGS = 30


def probabilities(scores: Matrix, sharpness: float) -> Matrix:
    odds = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    return odds / odds.sum(axis=1, keepdims=True)


def fit_sharpness(scores: Matrix, truth: Indices, repeats: int = 1) -> float:
    """The factor with the least log loss on held-out scores, each class weighing the same.

    As in Platt's method the targets stop short of certainty by what the class's size supports, so
    that a few perfectly separated samples do not give probabilities of 0 and 1.
    """
    scores = scores - scores.mean(axis=1, keepdims=True)
    if (spread := float(scores.std())) == 0:
        return 1.0
    class_count = scores.shape[1]
    class_size = np.bincount(truth)[truth, None] / repeats
    is_true = truth[:, None] == np.arange(class_count)
    targets = np.where(is_true, class_size + 1, 1 / (class_count - 1)) / (class_size + 2)
    low, high = FLATTEST / spread, SHARPEST / spread
    for _ in range(HALVINGS):
        middle = np.sqrt(low * high)
        slope = ((probabilities(scores, middle) - targets) * scores / class_size).sum()
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float(low)
