"""Measures of predicted classes and their probabilities, and the calibration of those."""

from collections.abc import Callable

import numpy as np

from widefold.numerics.arrays import Indices, Mask, Matrix
from widefold.numerics.significance import auc
from widefold.outcomes.intervals import around_mean_loss, effective_size, wilson
from widefold.outcomes.measure import Interval, Measure, Predictions
from widefold.samples.units import Units

# At chance the AUC has 4/3 of balanced accuracy's variance.
AUC_INFORMATION = 0.75
SMALLEST_PROBABILITY = 1e-15
# Bounds on the calibration slope, for scores of unit spread. The lower keeps the classes in order.
FLATTEST, STEEPEST = 1e-3, 1e3
HALVINGS = 30


def probabilities(scores: Matrix) -> Matrix:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def calibration_slope(scores: Matrix, truth: Indices, repeats: int) -> float:
    """The factor on held-out scores that gives the least log loss, each class weighing the same.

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
    low, high = FLATTEST / spread, STEEPEST / spread
    for _ in range(HALVINGS):
        middle = np.sqrt(low * high)
        gradient = ((probabilities(middle * scores) - targets) * scores / class_size).sum()
        low, high = (low, middle) if gradient > 0 else (middle, high)
    return float(low)


def _is_true(predictions: Predictions) -> Mask:
    """Vectors by samples by classes."""
    return predictions.truth[..., None] == np.arange(predictions.scores.shape[-1])


def _hits(predictions: Predictions) -> Matrix:
    return predictions.scores.argmax(axis=-1) == predictions.truth


def _log_losses(predictions: Predictions) -> Matrix:
    of_truth = (probabilities(predictions.scores) * _is_true(predictions)).sum(axis=-1)
    return -np.log(of_truth.clip(SMALLEST_PROBABILITY))


def _squared_errors(predictions: Predictions) -> Matrix:
    errors = ((probabilities(predictions.scores) - _is_true(predictions)) ** 2).sum(axis=-1)
    # For two classes the usual score counts one of the two equal terms.
    return errors / 2 if predictions.scores.shape[-1] == 2 else errors


def _balancing(predictions: Predictions) -> Matrix:
    """Weights with a mean of one, under which the classes that are present count equally."""
    sizes = _is_true(predictions).sum(axis=1)
    even_size = predictions.truth.shape[1] / np.count_nonzero(sizes, axis=1, keepdims=True)
    return even_size / np.take_along_axis(sizes, predictions.truth, axis=1)


def _balanced_accuracy(predictions: Predictions) -> Matrix:
    """Counting each class's hits first makes equal scores exactly equal."""
    is_true = _is_true(predictions)
    sizes = is_true.sum(axis=1)
    hits = np.einsum("...vi,vik->...vk", _hits(predictions), is_true, dtype=float)
    return (hits / sizes.clip(1)).sum(axis=-1) / np.count_nonzero(sizes, axis=1)


def _auc(predictions: Predictions) -> Matrix:
    """Each class against the rest, averaged over the classes."""
    by_class = _is_true(predictions).mT, probabilities(predictions.scores).mT
    return np.vectorize(auc, signature="(n),(n)->()")(*by_class).mean(axis=-1)


def class_sizes(repeats: Predictions, units: Units) -> list[float]:
    """The effective size of each class."""
    return [effective_size(units.rows(members)) for members in _is_true(repeats)[0].T]


def _balanced_size(repeats: Predictions, units: Units) -> float:
    sizes = np.array(class_sizes(repeats, units))
    # Classes that share groups are not independent of each other.
    return min(len(sizes) ** 2 / (1 / sizes).sum(), effective_size(units))


def _mean_loss(name: str, title: str, losses: Callable[[Predictions], Matrix]) -> Measure:
    def interval(_: float, repeats: Predictions, units: Units) -> Interval:
        return around_mean_loss(losses(repeats).mean(axis=0), units)

    return Measure(name, title, -1, lambda predictions: losses(predictions).mean(axis=-1), interval)


BALANCED_ACCURACY = Measure(
    "balanced_accuracy",
    "Balanced accuracy",
    direction=1,
    compute=_balanced_accuracy,
    interval=lambda share, repeats, units: wilson(share, _balanced_size(repeats, units)),
)
ACCURACY = Measure(
    "accuracy",
    "Accuracy",
    direction=1,
    compute=lambda predictions: _hits(predictions).mean(axis=-1),
    interval=lambda share, _, units: wilson(share, effective_size(units)),
)
AUC = Measure(
    "auc",
    "AUC",
    direction=1,
    compute=_auc,
    interval=lambda area, repeats, units: wilson(area, AUC_INFORMATION * _balanced_size(repeats, units)),
)
LOG_LOSS = _mean_loss("log_loss", "Log loss", _log_losses)
BRIER = _mean_loss("brier", "Brier score", _squared_errors)
BALANCED_LOG_LOSS = _mean_loss(
    "balanced_log_loss",
    "Balanced log loss",
    lambda predictions: _log_losses(predictions) * _balancing(predictions),
)
