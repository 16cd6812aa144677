"""What the tests of one feature at a time have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import Field

from widefold import Data, Findings, Indices, Mask, Method, Names, SignificanceTest, Vector, listed
from widefold.numerics import q_values
from widefold_plugins.solvers.linear.evidence import Evidence, Moderation, fit_evidence
from widefold_plugins.solvers.linear.options import Designed
from widefold_plugins.solvers.linear.strata import Stratum, strata_of


@dataclass(frozen=True)
class Decisions:
    statistic: Vector
    p: Vector
    q: Vector | None
    """None if the procedure does not control the false discovery rate."""
    called: Mask
    model_class: Names | None = None
    summary: dict[str, Any] = field(default_factory=dict)


class PerFeatureTest(Designed, SignificanceTest):
    takes_scales = ("log", "log-counts", "beta", "proportions", "genotypes")

    alpha: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate at which features are called."""

    def moderation(self) -> Moderation:
        return "none"

    def decide(self, evidence: Evidence, data: Data, strata: list[Stratum]) -> Decisions:
        statistic, p = evidence.f_test()
        q = q_values(p)
        return Decisions(statistic, p, q, q <= self.alpha)

    def test(self, data: Data) -> Findings:
        design = self.design_for(data)
        strata, coefficients = strata_of(design), design.coefficients(design.tested)
        evidence = fit_evidence(data, strata, self.moderation())
        decisions, effects = self.decide(evidence, data, strata), evidence.effects
        summary = {
            "called": int(decisions.called.sum()),
            "alpha": self.alpha,
            "tested": int(np.count_nonzero(~np.isnan(decisions.p))),
            "controls_fdr": decisions.q is not None,
            "variables": list(dict.fromkeys(name for term in design.tested for name in term)),
            "terms": [":".join(term) for term in design.tested],
            "coefficients": coefficients,
            **self._model_summary(evidence, data, strata),
            **decisions.summary,
        }
        del evidence  # The table takes the room of the scores.
        order = _ranked(decisions.p)
        for row in effects:
            row[:] = row[order]
        table = {
            "feature": data.features[order],
            "statistic": decisions.statistic[order],
            "p": decisions.p[order],
            "q": np.full(len(order), np.nan) if decisions.q is None else decisions.q[order],
            **{f"effect_{name}": row for name, row in zip(coefficients, effects, strict=True)},
        }
        if decisions.model_class is not None:
            table["model_class"] = decisions.model_class[order]
        notes = design.notes() + _notes(data, decisions.p)
        return Findings(self._headline(summary), summary, table, decisions.called, notes)

    def _model_summary(self, evidence: Evidence, data: Data, strata: list[Stratum]) -> dict[str, Any]:
        compared = [("between" if stratum.averaged else "within") + " groups" for stratum in strata]
        summary: dict[str, Any] = {"compared": compared if data.group else ["between samples"]}
        if self.moderation() != "none":
            summary["trend"] = self.moderation() == "trend"
            summary["prior_dof"] = [None if np.isinf(prior.dof) else prior.dof for prior in evidence.priors]
        return summary

    def _headline(self, summary: dict[str, Any]) -> str:
        found = f"{summary['called']:,} of {summary['tested']:,} features"
        found += f" depend on {', '.join(summary['terms']) if self.design else 'the response'}"
        if summary["controls_fdr"]:
            return f"{found}, at a false discovery rate of {self.alpha:g}."
        return f"{found} at a nominal {self.alpha:g}. This variant does not control false discoveries."


class TrendedTest(PerFeatureTest):
    """A test that shares variances between features."""

    trend: bool | None = None
    """Let the prior variance follow a feature's mean, as counts need. By default, on after normalize.cpm."""

    def following(self, earlier: Sequence[Method]) -> Self:
        from_counts = any(method.gives_scale in ("log-counts", "tpm") for method in earlier)
        return self.model_copy(update={"trend": from_counts}) if self.trend is None else self

    def moderation(self) -> Moderation:
        return "trend" if self.trend else "constant"


def _ranked(p: Vector) -> Indices:
    """A stable order from the much faster unstable sort: ties, and those with no p-value, keep theirs."""
    p = np.nan_to_num(p, nan=2)
    order = np.argsort(p)
    same = np.diff(p[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied][np.lexsort((order[tied], p[order[tied]]))]
    return order


def _notes(data: Data, p: Vector) -> list[str]:
    notes = []
    if (untested := data.features[np.isnan(p)]).size:
        notes.append(
            f"No p-value, for too few values or no residual variance ({len(untested):,}): {listed(untested)}."
        )
    return notes
