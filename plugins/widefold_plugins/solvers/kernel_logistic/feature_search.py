"""Greedy forward selection of features, with the same picks as trying every one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from widefold import Indices, Matrix, Vector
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
    """Samples by classes."""

    @property
    def objective(self) -> float:
        return self.fit.objective


def forward_steps(table: PairTable, stack: Indices, ridge: float) -> Iterator[list[Selected]]:
    """One search for each label vector, side by side so that they share each pass over the table.

    Each step adds a feature, until none is left.
    """
    searches = [_Search(table, y, ridge) for y in stack]
    for _ in range(np.count_nonzero(table.varying)):
        bounds = table.upper_sums(np.stack([search.pair_weights() for search in searches]))
        for search, alignments in zip(searches, bounds, strict=True):
            search.add(search.best_feature(alignments))
        yield [search.selected for search in searches]


class _Search:
    def __init__(self, table: PairTable, y: Indices, ridge: float) -> None:
        self.table, self.y, self.ridge = table, y.copy(), float(ridge)
        self.unused, self.kernel = table.varying.copy(), np.ones((len(y), len(y)))
        self.refit((), None)

    def refit(self, columns: tuple[int, ...], guess: Matrix | None) -> None:
        fit = fit_logistic(self.kernel, self.y, self.ridge, guess)
        self.selected = Selected(self.table.gamma, self.ridge, columns, fit, fit.scores(self.kernel))

    def add(self, column: int) -> None:
        z = self.table.by_feature[column]
        self.unused[column] = False
        self.kernel *= np.exp(-self.table.gamma * (z[:, None] - z) ** 2)
        self.refit((*self.selected.columns, column), self.selected.scores)

    def pair_weights(self) -> Matrix:
        """Summed against a feature's kernel, these give the term u'Ku of its lower bound."""
        return self.kernel * (self.selected.fit.residuals.T @ self.selected.fit.residuals)

    def best_feature(self, alignments: Vector) -> int:
        alignments = np.where(self.unused, np.abs(alignments), -1.0)
        objectives = extended_objectives(
            self.kernel,
            self.y,
            class_ridge(self.ridge),
            np.ascontiguousarray(self.selected.scores.T),
            self.selected.fit.residuals,
            self.table.by_feature,
            self.table.gamma,
            alignments,
            int(alignments.argmax()),
        )
        least = objectives.min()
        return int((objectives <= least + TIE * (1 + least)).argmax())
