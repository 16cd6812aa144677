"""Measures of predicted classes and their probabilities, and the calibration of those."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, Vector
from widefold.numerics.significance import auc
from widefold.outcomes.intervals import mean_loss, share_interval
from widefold.outcomes.measure import Measure, Predictions
from widefold.samples.units import Units

# At chance the AUC has 4/3 of balanced accuracy's variance, and averaging the repeats adds to that.
AUC_INFORMATION = 0.55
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


def weights_for(truth: Indices, shares: Vector) -> Matrix:
    """With a mean of one in each vector: they give the classes that are present these shares."""
    sizes = (truth[..., None] == np.arange(len(shares))).sum(axis=1)
    weights = np.take_along_axis(shares / sizes.clip(1), truth, axis=1)
    return weights / weights.mean(axis=1, keepdims=True)


def class_sizes(repeats: Predictions, units: Units) -> dict[int, float]:
    """The effective size of each class that is present."""
    truth = repeats.truth[0]
    return {code: units.rows(truth == code).effective_size() for code in np.unique(truth).tolist()}


def _balanced_size(repeats: Predictions, units: Units) -> float:
    sizes = np.array(list(class_sizes(repeats, units).values()))
    # Classes that share groups are not independent of each other.
    return min(len(sizes) ** 2 / (1 / sizes).sum(), units.effective_size())


def _recalls(predictions: Predictions) -> Matrix:
    """Averaged over the classes. Counting each class's hits first makes equal scores exactly equal."""
    is_true = predictions.truth[..., None] == np.arange(predictions.scores.shape[-1])
    sizes, hits = is_true.sum(axis=1), _hits(predictions)
    counts = np.einsum("...vi,vik->...vk", hits, is_true, dtype=float)
    return (counts / sizes.clip(1)).sum(axis=-1) / np.count_nonzero(sizes, axis=1)


def _hits(predictions: Predictions) -> Matrix:
    return predictions.scores.argmax(axis=-1) == predictions.truth


def _auc(predictions: Predictions) -> Matrix:
    """Each class that is present against the rest, averaged over those classes."""
    present = np.unique(predictions.truth)
    by_class = predictions.truth[:, None] == present[:, None], predictions.scores.mT[..., present, :]
    return np.vectorize(auc, signature="(n),(n)->()")(*by_class).mean(axis=-1)


def _log_losses(chances: Matrix, truth: Indices) -> Matrix:
    of_truth = (chances * (truth[..., None] == np.arange(chances.shape[-1]))).sum(axis=-1)
    return -np.log(of_truth.clip(SMALLEST_PROBABILITY))


def _squared_errors(chances: Matrix, truth: Indices) -> Matrix:
    errors = ((chances - (truth[..., None] == np.arange(chances.shape[-1]))) ** 2).sum(axis=-1)
    # For two classes the usual score counts one of the two equal terms.
    return errors / 2 if chances.shape[-1] == 2 else errors


BALANCED_ACCURACY = Measure(
    "balanced_accuracy",
    "Balanced accuracy",
    direction=1,
    compute=_recalls,
    interval=lambda share, repeats, units: share_interval(share, _balanced_size(repeats, units)),
    reads_scale=False,
)
ACCURACY = Measure(
    "accuracy",
    "Accuracy",
    direction=1,
    compute=lambda predictions: _hits(predictions).mean(axis=-1),
    interval=lambda share, _, units: share_interval(share, units.effective_size()),
    reads_scale=False,
)
AUC = Measure(
    "auc",
    "AUC",
    direction=1,
    compute=_auc,
    interval=lambda area, repeats, units: share_interval(
        area, AUC_INFORMATION * _balanced_size(repeats, units)
    ),
    pools_repeats=True,
)


def _own_log_losses(predictions: Predictions) -> Matrix:
    return _log_losses(probabilities(predictions.scores), predictions.truth)


def _balanced_log_losses(predictions: Predictions) -> Matrix:
    return _own_log_losses(predictions) * weights_for(
        predictions.truth, np.ones(predictions.scores.shape[-1])
    )


FOR_TUNING = (
    ACCURACY,
    mean_loss("log_loss", "Log loss", _own_log_losses),
    mean_loss("balanced_log_loss", "Balanced log loss", _balanced_log_losses),
)


def of_forecasts(prevalence: Vector) -> tuple[Measure, ...]:
    """A forecast has each class's score, and then each one's probability at this prevalence."""
    scores, chances = slice(len(prevalence)), slice(len(prevalence), None)

    def on(columns: slice, measure: Measure) -> Measure:
        def compute(predictions: Predictions) -> Matrix:
            return measure.compute(replace(predictions, scores=predictions.scores[..., columns]))

        return replace(measure, compute=compute)

    def weighted(losses: Callable[[Matrix, Indices], Matrix]) -> Callable[[Predictions], Matrix]:
        return lambda of: losses(of.scores[..., chances], of.truth) * weights_for(of.truth, prevalence)

    return (
        on(scores, BALANCED_ACCURACY),
        on(scores, ACCURACY),
        on(chances, AUC),
        mean_loss("log_loss", "Log loss", weighted(_log_losses)),
        mean_loss("brier", "Brier score", weighted(_squared_errors)),
    )
