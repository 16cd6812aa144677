"""What can be scored without looking at the matrix."""

import numpy as np

from widefold.data.data import Data
from widefold.engine.plan import Plan
from widefold.numerics.arrays import Indices
from widefold.numerics.factor import Factor
from widefold.outcomes.measure import balanced_accuracy


def baselines(data: Data, plan: Plan) -> dict[str, dict[str, float]]:
    largest_share = float(np.bincount(data.y).max() / len(data.y))
    found = {"majority": {"accuracy": largest_share, "balanced_accuracy": 1 / len(data.classes)}}
    if data.batch:
        predicted = _from_batch_alone(data, data.batch, plan)
        found["batch_only"] = {
            "accuracy": float((predicted == data.y).mean()),
            "balanced_accuracy": float(balanced_accuracy(data.response, predicted[:, None]).mean()),
        }
    return found


def _from_batch_alone(data: Data, batch: Factor, plan: Plan) -> Indices:
    """On the same folds, predict the class that has the largest share of its samples in the batch."""
    predicted = np.empty((len(plan.splits), len(data.y)), np.int64)
    for fold in plan.folds:
        train, held_out = plan.tasks[fold.outer.task].train, fold.outer.samples
        counts = np.zeros((len(batch.levels), len(data.classes)))
        np.add.at(counts, (batch.codes[train], data.y[train]), 1)
        predicted[fold.repeat, held_out] = (counts / counts.sum(axis=0)).argmax(axis=1)[batch.codes[held_out]]
    return predicted
