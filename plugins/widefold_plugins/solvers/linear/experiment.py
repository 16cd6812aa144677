"""A study as the per-feature models see it: one row for each unit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from widefold import Data, Matrix, Names, listed
from widefold.numerics import MEMORY_CELLS, Design
from widefold_plugins.solvers.linear.groups import Groups
from widefold_plugins.solvers.linear.strata import Stratum, strata_of


@dataclass(frozen=True, eq=False)
class Experiment:
    """The samples of one group in one condition, such as replicates or cells, are one unit.

    `data` has the units' values, and each of the `strata` their nuisance and tested columns.
    """

    samples: Data
    design: Design
    """Its rows are those of `data`."""
    units: Groups | None
    """Of the samples; None if each keeps a row."""
    summed: bool
    left_out: Names

    @classmethod
    def of(cls, samples: Data, design: Design, summed: bool, left_out: Names) -> Self:
        """From the samples' design."""
        units = _units(design, summed)
        return cls(samples, _of_units(design, units) if units else design, units, summed, left_out)

    @cached_property
    def data(self) -> Data:
        if self.units is None:
            return self.samples
        x = np.empty((len(self.units.sizes), len(self.samples.features)))
        for run, block in self.samples.blocks(MEMORY_CELLS):
            x[:, run] = self.units.pooled(block, self.summed)
        return replace(self.samples.rows(self.units.firsts), x=x)

    @cached_property
    def strata(self) -> list[Stratum]:
        return strata_of(self.design)

    @property
    def unit_count(self) -> int:
        averaged = self.strata[0].averaged
        return len(averaged.levels) if averaged else self.design.sample_count

    def adjusted_for(self, name: str, columns: Matrix) -> Self:
        changed = replace(self, design=replace(self.design, adjusted=self.design.adjusted | {name: columns}))
        vars(changed)["data"] = self.data
        return changed

    def notes(self) -> list[str]:
        notes = self.design.notes()
        if self.left_out.size:
            notes.append(
                f"Samples left out for an empty column of the design ({len(self.left_out):,}): "
                f"{listed(self.left_out)}."
            )
        return notes


def _units(design: Design, summed: bool) -> Groups | None:
    if design.group is None:
        return None
    groups = design.group.codes

    def split_by(names: list[str]) -> Groups:
        rows = np.column_stack([groups, *(design.variables[name].codes for name in names)])
        return Groups(np.unique(rows, axis=0, return_inverse=True)[1].ravel())

    tested = [variable.name for variable in design.tested_variables]
    if not summed and len(split_by(tested).sizes) == len(design.group.levels):
        # The model between groups averages them itself, and weighs them by the scatter of their samples.
        return None
    units = split_by([name for name in design.variables if name not in _incidental(design)])
    return units if len(units.sizes) < len(groups) else None


def _incidental(design: Design) -> list[str]:
    """The variables in which replicates may differ: a batch or a measurement that is only adjusted for."""
    return [
        name
        for name, variable in design.variables.items()
        if (not variable.labels or variable.splits_like(design.batch))
        and all(term == (name,) and term not in design.tested for term in design.terms if name in term)
    ]


def _of_units(design: Design, units: Groups) -> Design:
    """Columns in which a unit's samples differ are averaged."""
    incidental, firsts = _incidental(design), units.firsts
    adjusted = design.adjusted | {name: design.columns([(name,)]) for name in incidental}
    return Design(
        {
            name: variable.rows(firsts)
            for name, variable in design.variables.items()
            if name not in incidental
        },
        tuple(term for term in design.terms if term[0] not in incidental),
        design.tested,
        design.batch and design.batch.rows(firsts),
        design.group and design.group.rows(firsts),
        {name: units.means(columns) for name, columns in adjusted.items()},
    )
