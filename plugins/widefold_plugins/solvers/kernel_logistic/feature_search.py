"""Greedy forward selection of features, with the same picks as trying every one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel
from widefold_plugins.solvers.kernel_logistic.fit import Fit, class_ridge, fit_logistic
from widefold_plugins.solvers.kernel_logistic.pair_table import PairTable
from widefold_plugins.solvers.kernel_logistic.solver import extended_objectives

TIE = 1e-9
"""Objectives this close are equal, and the earlier feature wins."""


@dataclass(frozen=True)
class Selected:
    """The model of one search after some features."""

    gamma: float
    ridge: float
    columns: tuple[int, ...]
    fit: Fit
    scores: Matrix
    """All the samples by classes, those that the search holds out too."""

    @property
    def objective(self) -> float:
        return self.fit.objective


def forward_steps(
    table: PairTable, y: Indices, ridge: float, training_sets: Sequence[Indices]
) -> Iterator[list[Selected]]:
    """One search on each set of rows, side by side so that they share each pass over the table.

    Each step adds a feature, until none is left. A search that runs out early stays as it is.
    """
    searches = [_Search(table, y, ridge, rows) for rows in training_sets]
    while any(search.unused.any() for search in searches):
        bounds = table.upper_sums(np.stack([search.pair_weights() for search in searches]))
        for search, alignments in zip(searches, bounds, strict=True):
            if search.unused.any():
                search.add(search.best_feature(alignments))
        yield [search.step for search in searches]


class _Search:
    def __init__(self, table: PairTable, y: Indices, ridge: float, rows: Indices) -> None:
        self.table, self.y, self.ridge, self.rows = table, y[rows], float(ridge), rows
        self.unused = _varying(table.by_feature, rows)
        self.kernel = np.ones((len(y), len(y)))
        self.refit((), None)

    def refit(self, columns: tuple[int, ...], guess: Matrix | None) -> None:
        with_training = self.kernel.take(self.rows, axis=1)
        self.training_kernel = with_training[self.rows]
        fit = fit_logistic(self.training_kernel, self.y, self.ridge, guess)
        self.step = Selected(self.table.gamma, self.ridge, columns, fit, fit.scores(with_training))

    def add(self, column: int) -> None:
        z = self.table.by_feature[column]
        self.unused[column] = False
        self.kernel *= np.exp(-self.table.gamma * (z[:, None] - z) ** 2)
        self.refit((*self.step.columns, column), self.step.scores[self.rows])

    def pair_weights(self) -> Matrix:
        """Summed against a feature's kernel, these give the term u'Ku of its lower bound."""
        residuals = np.zeros(self.step.scores.shape)
        residuals[self.rows] = self.step.fit.residuals.T
        return self.kernel * (residuals @ residuals.T)

    def best_feature(self, alignments: Vector) -> int:
        alignments = np.where(self.unused, np.abs(alignments), -1.0)
        objectives = extended_objectives(
            self.training_kernel,
            self.y,
            class_ridge(self.ridge),
            np.ascontiguousarray(self.step.scores[self.rows].T),
            self.step.fit.residuals,
            self.table.by_feature,
            self.rows,
            self.table.gamma,
            alignments,
            int(alignments.argmax()),
        )
        least = objectives.min()
        return int((objectives <= least + TIE * (1 + least)).argmax())


@kernel
def _varying(by_feature: Matrix, rows: Indices) -> Mask:
    varying = np.zeros(len(by_feature), np.bool_)
    for j in range(len(by_feature)):
        for row in rows:
            if by_feature[j, row] != by_feature[j, rows[0]]:
                varying[j] = True
                break
    return varying
