"""Each feature's course over the conditions of a design, as coefficients."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from widefold import Data, Indices, Matrix, Vector
from widefold.numerics import Design
from widefold_plugins.solvers.linear.algebra import factorise
from widefold_plugins.solvers.linear.fit import feature_means, fit_stratum, patterns_of
from widefold_plugins.solvers.linear.strata import strata_of

Likeness = Literal["changes", "pattern", "values"]


@dataclass(frozen=True, eq=False)
class Profiles:
    features: Indices
    """Those that vary, and whose samples can estimate every coefficient."""
    values: Matrix
    """Coordinates by features: the level if it is kept, less `offset`, then the coefficients."""
    offset: float
    conditions: list[list[str]]
    """Each one's level of each tested variable."""
    to_conditions: Matrix
    """Conditions by coordinates."""

    @classmethod
    def of(cls, data: Data, design: Design, wanted: Indices, by: Likeness) -> Self:
        strata = strata_of(design)
        if strata[-1].averaged:
            # Groups matter to the errors of these estimates, which clustering does not use.
            strata = strata_of(replace(design, group=None, terms=design.terms_besides_group()))
        effects = fit_stratum(data.x, patterns_of(data), strata[0]).effects
        estimated = effects[:, wanted]
        features = wanted[np.isfinite(estimated).all(axis=0) & estimated.any(axis=0)]
        conditions, examples = _conditions(design)
        columns = design.columns(design.tested)
        to_conditions = (columns - columns.mean(axis=0))[examples]
        values = effects[:, features]
        if by == "pattern":
            values /= np.linalg.norm(factorise(to_conditions)[1] @ values, axis=0)
            values *= np.sqrt(len(conditions))
        if by != "values" or not features.size:
            return cls(features, values, 0.0, conditions, to_conditions)
        levels = feature_means(data)[features]
        values = np.vstack([levels - levels.mean(), values])
        return cls(features, values, levels.mean(), conditions, np.insert(to_conditions, 0, 1, axis=1))

    def agreement(self, means: Matrix, labels: Indices) -> Vector:
        """For each cluster, the share of its features that correlate positively with its profile."""
        columns = self.to_conditions - self.to_conditions.mean(axis=0)
        along = np.einsum("gj,jg->g", (means @ columns.T @ columns)[labels], self.values) > 0
        return np.bincount(labels, along, len(means)) / np.bincount(labels, minlength=len(means)).clip(1)

    def shapes(self) -> Matrix:
        """Features in rows, as far apart as their profiles are, whatever the coding."""
        return self.values.T @ factorise(self.to_conditions)[1].T


def _conditions(design: Design) -> tuple[list[list[str]], Indices]:
    """The combinations of the tested variables' levels, and a sample of each."""
    variables = design.tested_variables
    examples = np.unique(np.column_stack([v.codes for v in variables]), axis=0, return_index=True)[1]
    return [[v.levels[v.codes[sample]] for v in variables] for sample in examples], examples
