"""Chooses among candidates by how well they predicted held-out samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold import _core
from widefold.engine.plan import Plan
from widefold.engine.task import Outcome
from widefold.numerics.arrays import Indices, Matrix
from widefold.outcomes.labels import Labels
from widefold.outcomes.measure import balanced_accuracy

DIGITS_THAT_COUNT = 10


@dataclass(frozen=True)
class HeldOut:
    """Every candidate's scores for the samples of some folds."""

    samples: Indices
    scores: Matrix
    """Candidates by label vectors by samples by classes."""
    widths: Matrix
    """Candidates by label vectors: the mean number of features."""

    @classmethod
    def read(cls, readings: Sequence[_core.Reading], plan: Plan, outcomes: Mapping[int, Outcome]) -> Self:
        scores = [
            outcomes[reading.task].scores[
                :, :, plan.tasks[reading.task].held_out.searchsorted(reading.samples)
            ]
            for reading in readings
        ]
        samples = np.concatenate([reading.samples for reading in readings])
        widths = np.mean([outcomes[reading.task].widths for reading in readings], axis=0)
        return cls(samples, np.concatenate(scores, axis=2), widths)

    def merits(self, labels: Labels) -> Matrix:
        """Balanced accuracy, candidates by label vectors."""
        return balanced_accuracy(labels.rows(self.samples), self.scores.argmax(axis=-1))

    def best(self, labels: Labels, among: Indices | None = None) -> Indices:
        """The best candidate for each label vector. Ties go to fewer features, then to the earlier."""
        among = np.arange(len(self.scores)) if among is None else among
        merits = self.merits(labels)[among].round(DIGITS_THAT_COUNT)
        return among[np.where(merits == merits.max(axis=0), self.widths[among], np.inf).argmin(axis=0)]
