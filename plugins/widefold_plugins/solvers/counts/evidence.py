"""Quasi-likelihood F tests (Lund, Nettleton, McCarthy and Smyth 2012)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, chdtri

from widefold import Indices, Matrix, Vector
from widefold.numerics import reciprocal
from widefold_plugins.solvers.counts.glm import CountFit
from widefold_plugins.solvers.counts.models import CountModel, columns_of
from widefold_plugins.solvers.linear.fit import Projector
from widefold_plugins.solvers.linear.prior import Prior
from widefold_plugins.solvers.linear.shuffles import shuffled_columns
from widefold_plugins.solvers.linear.strata import Stratum
from widefold_plugins.solvers.linear.tails import SMALLEST_P, critical_gain, upper_tail

SHUFFLING_WORK, COLUMNS_PER_LOG = 200_000_000, 8
"""Counts times columns in all the shuffles' fits. A count's logarithms cost as much as eight columns."""
CHANGED = 0.002
EVERY = slice(None)


@dataclass(frozen=True, eq=False)
class CountTest:
    """Of one stratum's tested columns."""

    model: CountModel
    stratum: Stratum
    seed: int

    @cached_property
    def columns(self) -> Matrix:
        return columns_of(self.stratum)

    @property
    def count(self) -> int:
        return len(self.stratum.tested)

    @cached_property
    def without(self) -> CountFit:
        return self.model.counts.fit(self.columns[:, : -self.count], self.model.dispersions)

    @cached_property
    def steadied(self) -> CountFit:
        return self.model.counts.with_prior().fit(self.columns, self.model.dispersions)

    @cached_property
    def effects(self) -> Matrix:
        """In log2. Where missing counts leave one unknown, the others would stand for something else."""
        moves = self.steadied.moves[:, -self.count :].T
        return np.where(np.isnan(moves).any(axis=0), np.nan, moves / np.log(2))

    def f_test(self) -> tuple[Vector, Vector]:
        statistic, p = self._f_test(self.without.deviance, self.model.fit, EVERY)
        return statistic, np.where(np.isnan(self.effects[0]), np.nan, p)

    def errors(self) -> Vector:
        information = self.steadied.last_information
        return np.sqrt(
            self._factors(self.model.fit, EVERY) / np.where(information, information, np.nan)
        ) / np.log(2)

    def beyond(self, least: float) -> Vector:
        """The p-values of one coefficient's size being at most `least`, from fits with it at each limit."""
        model, size = self.model, np.abs(self.effects[0])
        towards, p = (
            np.outer(np.sign(np.nan_to_num(self.effects[0])), self.columns[:, -1]),
            np.zeros(len(size)),
        )
        for limit in (least, -least):
            start = self.without.means * 2 ** (limit * towards)
            held = model.counts.fit(self.columns[:, :-1], model.dispersions, start)
            beyond_either = self._f_test(held.deviance, model.fit, EVERY)[1]
            p += np.where(size > limit, beyond_either / 2, 1 - beyond_either / 2)
        return np.where(np.isnan(size), np.nan, p.clip(None, 1))

    def shuffled_p(self) -> Iterator[Matrix]:
        """The shuffled columns take the real ones' place: beside them, a lone huge count in a small class
        would be fitted already, and missing from the null. Each refit takes a sample of the features."""
        shuffled, model = shuffled_columns(self.stratum, self.seed), self.model
        if shuffled is None or not (pool := self._unchanged()).size:
            return
        shuffled = shuffled[model.counts.summed.firsts] if model.counts.summed else shuffled
        (units, shuffles, _), rng = shuffled.shape, np.random.default_rng(self.seed)
        fits = max(SHUFFLING_WORK // (units * (COLUMNS_PER_LOG + self.columns.shape[1])), len(pool))
        p = np.empty((shuffles, min(fits // shuffles + 1, len(pool))))
        for at in range(shuffles):
            some = rng.choice(pool, p.shape[1], replace=False)
            columns, start = (
                np.hstack([self.columns[:, : -self.count], shuffled[:, at]]),
                self.without.means[some],
            )
            fit = model.counts.of_features(some).fit(columns, model.dispersions[some], start)
            p[at] = self._f_test(self.without.deviance[some], fit, some)[1]
        yield p

    def _unchanged(self) -> Indices:
        """The features that may serve for the null, by an F test of Pearson's residuals. One count, however
        far out, cannot make that significant."""
        means, projector = self.without.means, Projector(self.stratum, np.arange(len(self.stratum.columns)))
        spread = np.sqrt(means + self.model.dispersions[:, None] * means**2)
        scores, variance = projector.split(((self.model.counts.values - means) * reciprocal(spread)).T)
        return np.flatnonzero(
            (scores**2).sum(axis=0) < variance * critical_gain(CHANGED, self.count, projector.dof)
        )

    def _factors(self, fit: CountFit, features: Indices | slice) -> Vector:
        prior = self.model.prior
        return prior.posterior(fit.scatter(self.model.sparse), fit.dof, prior.variance[features])

    def _f_test(self, before: Vector, fit: CountFit, features: Indices | slice) -> tuple[Vector, Vector]:
        """Of the fall in deviance from `before` to this fit."""
        fall, factors = (before - fit.deviance).clip(0), self._factors(fit, features)
        gain = fall / np.where(factors > 0, factors, np.nan)
        dof, p = (
            np.minimum(fit.dof + self.model.prior.dof, self.model.fit.dof.sum()),
            np.full(len(fall), np.nan),
        )
        for value in np.unique(dof[dof > 0]):
            alike = (dof == value) & (factors > 0)
            p[alike] = upper_tail(gain[alike], self.count, value)
        # No count varies less than a Poisson one.
        least = 1 / (1 + self.model.dispersions[features] * fit.means.mean(axis=1))
        low = factors < least
        p[low] = np.maximum(p[low], chdtrc(self.count, fall[low] / least[low]))
        return gain / self.count, p


@dataclass(frozen=True, eq=False)
class CountEvidence:
    """The tests of independent strata, as one."""

    tests: list[CountTest]

    @property
    def priors(self) -> list[Prior]:
        return [test.model.prior for test in self.tests]

    @property
    def effects(self) -> Matrix:
        places = np.hstack([test.stratum.tested for test in self.tests])
        return np.vstack([test.effects for test in self.tests])[np.argsort(places)]

    def f_test(self) -> tuple[Vector, Vector]:
        if len(self.tests) == 1:
            return self.tests[0].f_test()
        count = sum(test.count for test in self.tests)
        gain = np.sum([chdtri(test.count, test.f_test()[1].clip(SMALLEST_P)) for test in self.tests], axis=0)
        return gain / count, chdtrc(count, gain)

    def errors(self) -> Vector:
        return self.tests[0].errors()

    def beyond(self, least: float) -> Vector:
        return self.tests[0].beyond(least)

    def shuffled_p(self) -> Iterator[Matrix]:
        for test in self.tests:
            yield from test.shuffled_p()
