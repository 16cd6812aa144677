"""The counts that are worth testing, and the sizes of their libraries."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widefold import Indices, InputError, Matrix, Vector
from widefold_plugins.solvers.linear.algebra import factorise
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.tmm import reference_sample, tmm_factor

DEEP_COUNT = 10
TOTAL_PER_COUNT = 1.5
LARGE_CONDITION, SHARE_OF_LARGE = 10, 0.7
MOST_CELLS_READ = 200_000
PRIOR_COUNT = 2


@dataclass(frozen=True, eq=False)
class Libraries:
    features: Indices
    """Those that pass the filter."""
    counts: Matrix
    """Units by those features, with NaN for what is missing."""
    sizes: Vector
    sparse: bool
    """Whether a count above zero is typically small, as in spots and cells."""

    @classmethod
    def of(cls, experiment: Experiment, min_count: float | None) -> Self:
        x = experiment.data.x
        counts = np.nan_to_num(x) if experiment.data.has_missing else x
        if counts.min() < 0 or not counts.any():
            raise InputError("some values are negative, or all are zero. Give counts, or use test.moderated.")
        some = counts[:, counts.any(axis=0)][:, :: counts.size // MOST_CELLS_READ + 1]
        typical = float(np.median(some[some > 0]))
        sparse = typical < DEEP_COUNT
        least = min(DEEP_COUNT, max(typical, 1)) if min_count is None else min_count
        # Sparse counts are mostly zero even where a feature is expressed.
        units = min(_smallest_condition(experiment), LARGE_CONDITION if sparse else np.inf)
        features = _counted(counts, least, units)
        kept = counts.take(features, axis=1)
        sizes = kept.sum(axis=1)
        # Among counts of one or two, TMM's ratios tell more of the depth than of the composition.
        if not sparse:
            reference = reference_sample(kept, sizes, steady=True)
            factors = np.array([tmm_factor(unit, reference) for unit in kept])
            sizes *= factors / np.exp(np.log(factors).mean())
        return cls(features, kept if counts is x else x.take(features, axis=1), sizes, sparse)

    def log_cpm(self) -> Matrix:
        cpm = self.counts / np.where(self.sizes > 0, self.sizes, np.nan)[:, None]
        return np.log2((cpm + PRIOR_COUNT / self.sizes.mean()) * 1e6)

    def mean_log_cpm(self) -> Vector:
        """The logarithm of each feature's mean, over the units in which it is not missing."""
        present = ~np.isnan(self.counts)
        totals = self.counts.sum(axis=0, where=present) + PRIOR_COUNT * present.sum(axis=0)
        return np.log2(totals / (self.sizes @ present) * 1e6)


def _smallest_condition(experiment: Experiment) -> float:
    """Its number of units, which for any tested columns is one over the largest leverage."""
    columns = np.insert(experiment.design.columns(experiment.design.tested), 0, 1, axis=1)
    size = 1 / (factorise(columns)[0] ** 2).sum(axis=0).max()
    return float(min(size, LARGE_CONDITION + (size - LARGE_CONDITION) * SHARE_OF_LARGE))


def _counted(counts: Matrix, least: float, units: float) -> Indices:
    """The rule of Chen, Lun and Smyth (2016), which judges a count as if its library were of median size."""
    totals = counts.sum(axis=1, keepdims=True)
    reached = np.count_nonzero(
        counts >= np.where(totals, least * totals / np.median(totals[totals > 0]), np.inf), axis=0
    )
    features = np.flatnonzero(
        (reached >= units - 1e-9) & (counts.sum(axis=0) > max(TOTAL_PER_COUNT * least - 1e-9, 0))
    )
    if not features.size:
        raise InputError(
            f"no feature has a count of {least:g} in {np.ceil(units - 1e-9):g} units. Lower `min_count`."
        )
    return features
