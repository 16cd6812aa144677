"""A separating direction for each pair of classes, and class scores from their margins."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from widefold import Indices, Mask, Matrix, State
from widefold_plugins.solvers.dwd.solver import solve_pairs


@dataclass(frozen=True)
class Settings:
    penalty: float = 100.0
    """DWD's C, times the median squared distance between the classes."""
    balanced: bool = True
    corrected: bool = False
    most_steps: int = 200
    """The solver starts from the mean difference, so zero steps give that."""


@dataclass(frozen=True)
class PairFits:
    coefficients: Matrix
    """Problems by pairs by training samples: each direction as a sum of samples."""
    intercepts: Matrix
    converged: Mask

    def margins(self, products: Matrix) -> Matrix:
        """Problems by samples by pairs, from the samples' products with the training samples."""
        return products @ self.coefficients.swapaxes(1, 2) + self.intercepts[:, None]

    def state(self) -> State:
        """What a model keeps of the first problem, besides its directions."""
        return {"intercepts": self.intercepts[0], "converged": self.converged}


def class_pairs(class_count: int) -> list[tuple[int, int]]:
    return list(combinations(range(class_count), 2))


def fit_pairs(grams: Matrix, labels: Indices, class_count: int, settings: Settings) -> PairFits:
    """One problem for each row of labels, on one Gram matrix or on a stack with one for each.

    Rows of a Gram matrix past the training samples are ignored.
    """
    gram_of = np.arange(len(labels)) if grams.ndim == 3 else np.zeros(len(labels), np.int64)
    # Writable arrays in C order, so that the solver is compiled only once.
    grams = np.require(grams.reshape(-1, *grams.shape[-2:]), np.float64, ["C", "W"])
    labels = np.require(labels, np.int64, ["C", "W"])
    options = float(settings.penalty), settings.balanced, settings.corrected, settings.most_steps
    return PairFits(*solve_pairs(grams, gram_of, labels, class_count, *options))


def class_scores(margins: Matrix, class_count: int) -> Matrix:
    """Each class's worst margin against another, so a class that wins all its pairs comes first."""
    scores = np.full((*margins.shape[:-1], class_count), np.inf)
    for pair, (earlier, later) in enumerate(class_pairs(class_count)):
        np.minimum(scores[..., earlier], -margins[..., pair], out=scores[..., earlier])
        np.minimum(scores[..., later], margins[..., pair], out=scores[..., later])
    return scores
