"""Measures of validated predictions, with intervals that reflect the number of samples."""

from typing import Any

import numpy as np

from widefold.data.data import Data
from widefold.numerics.arrays import Indices, Mask, Matrix, Vector
from widefold.outcomes.labels import Labels

Z_95 = 1.959964
# Folds share training samples, so a cross-validated score varies more than a binomial one.
VARIANCE_INFLATION = 1.5
# At chance the AUC has 4/3 of balanced accuracy's variance.
AUC_INFORMATION = 0.75
SMALLEST_PROBABILITY = 1e-15


def balanced_accuracy(labels: Labels, predicted: Indices) -> Matrix:
    """The mean recall of the classes present. `predicted` ends in label vectors by samples."""
    sizes = labels.one_hot().sum(axis=2)
    weights = 1 / np.take_along_axis(sizes, labels.values, axis=1)
    return ((predicted == labels.values) * weights).sum(axis=-1) / np.count_nonzero(sizes, axis=1)


def measure(data: Data, predicted: Indices, probabilities: Matrix) -> dict[str, Any]:
    """Means over the repeats, which are the first axis, and their 95% intervals."""
    member = data.response.one_hot()[0]
    confusion = np.array([np.bincount(predicted[:, rows].ravel(), minlength=len(member)) for rows in member])
    recall = confusion.diagonal() / confusion.sum(axis=1)
    groups = data.group.codes if data.group else np.arange(len(data.x))
    size, class_sizes = _effective_size(groups), np.array([_effective_size(groups[rows]) for rows in member])
    # Classes that share groups are not independent of each other.
    balanced_size = min(len(member) ** 2 / (1 / class_sizes).sum(), size)
    auc = np.mean([_auc(rows, repeat[:, k]) for repeat in probabilities for k, rows in enumerate(member)])
    shares = {
        "accuracy": ((predicted == data.y).mean(), size),
        "balanced_accuracy": (recall.mean(), balanced_size),
        "auc": (auc, balanced_size * AUC_INFORMATION),
    }
    losses = {
        "log_loss": -np.log((probabilities * member.T).sum(axis=2).clip(SMALLEST_PROBABILITY)).mean(axis=0),
        # For two classes the usual score counts one of the two equal terms.
        "brier": ((probabilities - member.T) ** 2).sum(axis=2).mean(axis=0) / (2 if len(member) == 2 else 1),
    }
    by_class = list(zip(data.classes, recall.tolist(), class_sizes, confusion / len(predicted), strict=True))
    return {
        "metrics": {
            **{name: float(share) for name, (share, _) in shares.items()},
            **{name: float(loss.mean()) for name, loss in losses.items()},
            "recall": {name: share for name, share, _, _ in by_class},
            "confusion": {
                name: dict(zip(data.classes, row.tolist(), strict=True)) for name, *_, row in by_class
            },
        },
        "intervals": {
            **{name: _wilson(share, count) for name, (share, count) in shares.items()},
            **{name: _around_mean(loss, size) for name, loss in losses.items()},
            "recall": {name: _wilson(share, count) for name, share, count, _ in by_class},
        },
    }


def _effective_size(groups: Indices) -> float:
    """Kish's count, as if the samples of a group said the same thing."""
    return float(len(groups) ** 2 / (np.bincount(groups) ** 2).sum() / VARIANCE_INFLATION)


def _wilson(share: float, count: float) -> list[float]:
    pull = Z_95**2 / count
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
    return [float(np.clip(low, 0, share)), float(np.clip(high, share, 1))]


def _around_mean(losses: Vector, count: float) -> list[float]:
    reach = Z_95 * losses.std(ddof=1) / np.sqrt(count)
    return [float(max(losses.mean() - reach, 0)), float(losses.mean() + reach)]


def _auc(member: Mask, probability: Vector) -> float:
    others, members = np.sort(probability[~member]), probability[member]
    beaten = others.searchsorted(members, "left") + others.searchsorted(members, "right")
    return float(beaten.mean() / (2 * len(others)))
