"""Each feature's score test and hazard ratio, beside the model of the covariates alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widefold import Data, Indices, Matrix, Vector
from widefold.numerics import CACHE_CELLS, reciprocal, runs_within
from widefold_plugins.solvers.calibration import TAIL
from widefold_plugins.solvers.cox.likelihood import NEGLIGIBLE, fit, fit_each
from widefold_plugins.solvers.cox.score import information_times, quadratic_forms
from widefold_plugins.solvers.linear.algebra import factorise
from widefold_plugins.solvers.linear.fit import ROUNDING, patterns_of
from widefold_plugins.solvers.linear.groups import Groups
from widefold_plugins.solvers.linear.shuffles import sampled_features, shuffled_rows
from widefold_plugins.solvers.linear.strata import Stratum
from widefold_plugins.solvers.linear.tails import critical_gain, upper_tail

SHUFFLES = 400


class NullModel:
    """Of the covariates alone, on some of the units. It keeps them by stratum, the latest time first."""

    def __init__(self, cohort: "Cohort", rows: Indices) -> None:
        times, strata = cohort.data.y[:, 0], cohort.strata
        self.rows = rows = rows[np.lexsort((-times[rows], strata[rows]))]
        last = np.append(np.diff(strata[rows]) != 0, True)
        ends = np.flatnonzero(last | np.append(np.diff(times[rows]) != 0, True)) + 1
        events = cohort.data.y[rows, 1] > 0
        self.timeline = events, ends, np.append(True, last[ends[:-1] - 1])
        basis, triangle = factorise(cohort.nuisance[rows])
        self.nuisance = np.ascontiguousarray(basis[triangle.diagonal() > 0][1:].T) * np.sqrt(len(rows))
        self.weights = np.zeros(self.nuisance.shape[1])
        if self.weights.size:
            fit(self.nuisance, *self.timeline, self.weights)
        scores = self.nuisance @ self.weights
        self.risks = np.exp(scores - scores.max()) + 1e-300
        self.expected, crossed = information_times(self.nuisance, self.risks, *self.timeline)
        squares, axes = np.linalg.eigh(self.nuisance.T @ crossed)
        absorbed = crossed @ axes[:, squares > NEGLIGIBLE] / np.sqrt(squares[squares > NEGLIGIBLE])
        self.directions = np.column_stack([events - self.expected, absorbed])
        """The martingale residuals, and then what the covariates take of a feature's information."""

    def standardized(self, values: Matrix) -> tuple[Matrix, Vector]:
        """Values in the model's order, cleared of the covariates; and the factors that scaled them."""
        centred = values - values.mean(axis=0)
        cleared = centred - self.nuisance @ (self.nuisance.T @ centred) / len(values)
        squares = (cleared**2).mean(axis=0)
        scales = reciprocal(np.sqrt(squares * (squares > ROUNDING * (centred**2).mean(axis=0))))
        return cleared * scales, scales

    def statistics(self, x: Matrix, orders: Indices) -> Matrix:
        """Orders by features: the score test's chi-square, with the rows of `x` taken in each order."""
        moved = self.directions[orders.argsort(axis=1)].transpose(0, 2, 1).reshape(-1, len(x))
        products = (moved @ x).reshape(len(orders), -1, x.shape[1]) ** 2
        variance = quadratic_forms(x, orders, self.risks, self.expected, *self.timeline)
        variance -= products[:, 1:].sum(axis=1)
        return products[:, 0] / np.where(variance > NEGLIGIBLE, variance, np.inf)


@dataclass(frozen=True, eq=False)
class Cohort:
    """A row for each unit."""

    data: Data
    nuisance: Matrix
    """From the intercept on."""
    strata: Indices
    """The groups, if times differ within them. Each then has a baseline hazard of its own."""

    @classmethod
    def of(cls, data: Data, stratum: Stratum) -> Self:
        nuisance = stratum.columns[:, :-1]
        if stratum.averaged:
            # Where a group's times differ after all, the samples with its first one speak for it.
            codes, groups = stratum.averaged.codes, Groups(stratum.averaged.codes)
            rows = np.flatnonzero((data.y == data.y[groups.firsts[groups.codes]]).all(axis=1))
            groups = Groups(codes[rows])
            data = replace(data.rows(rows[groups.firsts]), x=groups.pooled(data.x[rows], summed=False))
            nuisance = groups.means(nuisance[rows])
        return cls(data, nuisance, stratum.blocks.codes if stratum.blocks else np.zeros(len(nuisance), int))


class CoxEvidence:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort, width = cohort, len(cohort.data.features)
        self.effects, self.errors = np.full((1, width), np.nan), np.full(width, np.nan)
        self.statistic = np.full(width, np.nan)
        self.models = [
            (pattern.features, NullModel(cohort, pattern.rows))
            for pattern in patterns_of(cohort.data)
            if cohort.data.y[pattern.rows, 1].any() and len(pattern.rows) > cohort.nuisance.shape[1] + 1
        ]
        for features, model in self.models:
            for run, values in self._values(features, model):
                x, scales = model.standardized(values)
                self.statistic[run] = model.statistics(x, np.arange(len(x))[None])[0]
                fitted = fit_each(x, model.nuisance, *model.timeline, model.weights)
                self.effects[0, run], self.errors[run] = fitted * scales

    def _values(self, features: Indices, model: NullModel) -> Iterator[tuple[Indices, Matrix]]:
        x = self.cohort.data.x
        for run in runs_within(CACHE_CELLS, len(features), len(model.rows)):
            yield features[run], x[model.rows[:, None], features[run]]

    def f_test(self) -> tuple[Vector, Vector]:
        p, known = np.full(len(self.statistic), np.nan), self.statistic >= 0
        p[known] = upper_tail(self.statistic[known], 1, np.inf)
        return self.statistic, p

    def shuffled_p(self) -> Iterator[Matrix]:
        """What the covariates leave of each feature is moved among the units of a batch or stratum."""
        data, strata = self.cohort.data, self.cohort.strata
        sampled, within = (
            sampled_features(data),
            data.batch.codes if data.batch and not strata.any() else strata,
        )
        for features, model in self.models:
            orders = np.ascontiguousarray(shuffled_rows(within[model.rows], SHUFFLES, data.seed).T)
            for _, values in self._values(features[sampled[features]], model):
                statistics = model.statistics(model.standardized(values)[0], orders)
                p, far = np.ones(statistics.shape), statistics > critical_gain(TAIL, 1, np.inf)
                p[far] = upper_tail(statistics[far], 1, np.inf)
                yield p
