"""The per-feature tests that can also compare chosen conditions."""

from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np
from pydantic import Field

from widefold import Data, Findings, InputError, Table, Vector
from widefold.numerics import q_values
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.linear.contrasts import read_contrasts
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.options import Words
from widefold_plugins.solvers.linear.strata import Stratum, stratum_of_contrast
from widefold_plugins.test.per_feature import Decisions, Models, PerFeatureTest, Tested, directions, ranked

MOST_IN_HEADLINE = 3


class Estimated(Tested, Protocol):
    def errors(self) -> Vector: ...
    def beyond(self, least: float) -> Vector: ...


Kind = TypeVar("Kind", bound=Estimated)


class ContrastedTest(PerFeatureTest[Kind]):
    contrasts: Words = ()
    """Comparisons for contrasts.csv, as in "(B + C) / 2 - A"; or "all pairs", or "against the first"."""
    fold_change: float = Field(1, ge=1)
    """Test whether a change in log2 values exceeds this, such as 1.5, and not whether there is any. It
    applies to the contrasts, and to tests.csv if one coefficient is tested."""

    def check(self, data: Data) -> None:
        super().check(data)
        self._contrast_strata(self.experiment_for(data))

    def decide(self, evidence: Kind, corrected: Correction) -> Decisions:
        plain = super().decide(evidence, corrected)
        if self.fold_change == 1 or len(evidence.effects) > 1:
            return plain
        q = q_values(p := corrected(evidence.beyond(np.log2(self.fold_change))))
        summary = plain.summary | {"fold_change": self.fold_change}
        return Decisions(plain.statistic, p, q, q <= self.alpha, summary=summary)

    def follow_up(self, experiment: Experiment, models: Models[Kind], found: Findings) -> Findings:
        names, tables, counts = experiment.data.features[models.features], list[Table](), []
        for name, stratum in self._contrast_strata(experiment).items():
            evidence = models.test([stratum])
            correction = self.correction(evidence)
            decisions, effect = self.decide(evidence, correction), evidence.effects[0]
            table = {
                "feature": names,
                "contrast": np.full(len(names), name, object),
                "effect": effect,
                "se": evidence.errors(),
                "p": decisions.p,
                "q": q_values(decisions.p),
            }
            order = ranked(decisions.p)
            tables.append({heading: column[order] for heading, column in table.items()})
            counts.append(
                {"contrast": name, **directions(effect, decisions.called), "corrected": correction.corrects}
            )
        if not tables:
            return found
        shown = counts if len(counts) <= MOST_IN_HEADLINE else []
        return replace(
            found,
            headline=found.headline
            + "".join(" {contrast}: {up:,} up, {down:,} down.".format(**c) for c in shown),
            summary=found.summary | {"contrasts": counts},
            other_tables=found.other_tables
            | {"contrasts": {c: np.concatenate([table[c] for table in tables]) for c in tables[0]}},
        )

    def _contrast_strata(self, experiment: Experiment) -> dict[str, Stratum]:
        design = experiment.design
        if self.contrasts:
            return {c.name: stratum_of_contrast(design, c) for c in read_contrasts(self.contrasts, design)}
        if self.fold_change > 1 and len(design.coefficients(design.tested)) > 1:
            raise InputError(
                'a fold change is between two conditions. Add contrasts = "all pairs", or name some.'
            )
        return {}
