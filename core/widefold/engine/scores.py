"""What the candidates gave the held-out samples of one training set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from widefold.numerics.arrays import Indices, Matrix, Names


@dataclass(frozen=True)
class CandidateScores:
    values: Matrix
    """Candidates by label vectors by held-out samples by the outcome's scores: what each candidate adds to
    the base. One more row holds the base: the scores of the covariates alone, or of the empty model."""
    feature_counts: Indices
    """Candidates by label vectors: how many features each model uses."""
    signatures: dict[int, Names] = field(default_factory=dict)
    """Each candidate's features under the first label vector, if it selects and the task records them."""
    seconds: dict[str, float] = field(default_factory=dict)

    def blended(self, weights: Matrix, positions: Indices) -> Matrix:
        """The scores of some held-out samples, under `weights` for candidates by label vectors."""
        values = self.values[:, :, positions]
        return values[-1] + np.einsum("cv,cvik->vik", weights, values[:-1])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of a stack of label vectors that was scored in parts."""
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([part.values for part in parts], axis=1)
        return cls(
            values, np.concatenate([part.feature_counts for part in parts], axis=1), parts[0].signatures
        )
