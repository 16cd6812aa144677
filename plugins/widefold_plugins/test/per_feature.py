"""What the tests of one feature at a time have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, TypeVar

import numpy as np
from pydantic import Field
from scipy.special import chdtri

from widefold import (
    Data,
    Findings,
    Indices,
    Mask,
    Matrix,
    Names,
    SignificanceTest,
    Table,
    Vector,
    joined,
    listed,
)
from widefold.numerics import q_values
from widefold_plugins.solvers.calibration import BY_CHANCE, Correction
from widefold_plugins.solvers.linear.describing import about_design, design_summary
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.hidden import hidden_factors, principal_components
from widefold_plugins.solvers.linear.options import Designed
from widefold_plugins.solvers.linear.prior import Prior
from widefold_plugins.solvers.linear.strata import Stratum

BY_CHANCE_IF_ROUGH = 0.03
MOST_FACTORS = 100
FEATURES_FOR_MEDIAN = 50_000


class Tested(Protocol):
    """What the data say of some tested columns."""

    @property
    def effects(self) -> Matrix: ...
    def f_test(self) -> tuple[Vector, Vector]: ...
    def shuffled_p(self) -> Iterator[Matrix]: ...


Kind = TypeVar("Kind", bound=Tested)


@dataclass(frozen=True, eq=False)
class Models(Generic[Kind]):
    """A test's model of each feature that it takes."""

    features: Indices | slice
    means: Vector
    log_values: Callable[[], Matrix]
    """Units by features, on a scale on which effects add."""
    test: Callable[[list[Stratum]], Kind]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Decisions:
    statistic: Vector
    p: Vector
    q: Vector | None
    """None if the procedure does not control the false discovery rate."""
    called: Mask
    model_class: Names | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    columns: Table = field(default_factory=dict)
    """Further ones for the table."""


class PerFeatureTest(Designed, SignificanceTest, Generic[Kind]):
    version = 2
    has_rough_null: ClassVar[bool] = False
    """Whether its textbook null is only approximate at best, so that less evidence corrects it."""
    effect_title: ClassVar[str | None] = None
    """What an effect is, unless it is a change in the values' own units."""

    alpha: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate at which features are called."""
    calibrate: bool = True
    """Check the p-values against shuffled labels, and raise them where the textbook's are too small."""
    hidden_factors: Annotated[int, Field(ge=0, le=MOST_FACTORS)] | Literal["auto"] = 0
    """Adjust for so many unrecorded factors, such as batches, or with "auto" for those that stand out."""
    principal_components: int = Field(0, ge=0, le=MOST_FACTORS)
    """Adjust for so many leading components of the features, as for ancestry in genotypes."""
    save: bool = False
    """Write the normalized values of the tested features to normalized.csv."""

    @abstractmethod
    def models(self, experiment: Experiment) -> Models[Kind]: ...

    def decide(self, evidence: Kind, corrected: Correction) -> Decisions:
        statistic, textbook = evidence.f_test()
        q = q_values(p := corrected(textbook))
        return Decisions(statistic, p, q, q <= self.alpha, summary=inflation(statistic, textbook))

    def correction(self, evidence: Kind) -> Correction:
        by_chance = BY_CHANCE_IF_ROUGH if self.has_rough_null else BY_CHANCE
        return Correction.of(evidence.shuffled_p(), by_chance) if self.calibrate else Correction()

    def follow_up(self, experiment: Experiment, models: Models[Kind], found: Findings) -> Findings:
        return found

    def test(self, data: Data) -> Findings:
        experiment = self.experiment_for(data)
        models = self.models(experiment)
        experiment, estimated = self._with_estimated_columns(experiment, models)
        evidence = models.test(experiment.strata)
        correction = self.correction(evidence)
        decisions, effects = self.decide(evidence, correction), evidence.effects
        summary = {
            "called": int(decisions.called.sum()),
            "alpha": self.alpha,
            "tested": int(np.count_nonzero(~np.isnan(decisions.p))),
            "controls_fdr": decisions.q is not None,
            "effect": self.effect_title,
            **(directions(effects[0], decisions.called) if len(effects) == 1 else {}),
            **design_summary(experiment),
            **estimated,
            **self.model_summary(evidence),
            "shuffles": correction.shuffles,
            "corrected": correction.corrects,
            **decisions.summary,
        }
        del evidence  # The table takes the room of the scores.
        names, called = data.features[models.features], np.zeros(len(data.features), bool)
        called[models.features] = decisions.called
        table = _table(
            names, decisions, dict(zip(summary["coefficients"], effects, strict=True)), models.means
        )
        notes = experiment.notes() + _untested(names[np.isnan(decisions.p)]) + models.notes
        headline = self._headline(summary, self.relation(experiment)) + about_design(experiment, summary)
        saved = {"normalized": _by_sample(names, experiment, models.log_values())} if self.save else {}
        return self.follow_up(experiment, models, Findings(headline, summary, table, called, notes, saved))

    def model_summary(self, evidence: Kind) -> dict[str, Any]:
        return {}

    def _with_estimated_columns(
        self, experiment: Experiment, models: Models[Kind]
    ) -> tuple[Experiment, dict[str, int]]:
        if self.principal_components:
            columns = principal_components(models.log_values(), self.principal_components)
            experiment = experiment.adjusted_for("the principal components", columns)
        if not self.hidden_factors:
            return experiment, {}
        count = None if self.hidden_factors == "auto" else self.hidden_factors
        columns = np.hstack([hidden_factors(models.log_values(), each, count) for each in experiment.strata])
        if columns.size:
            experiment = experiment.adjusted_for("the hidden factors", columns)
        return experiment, {"hidden_factors": columns.shape[1]}

    def relation(self, experiment: Experiment) -> str:
        """What called features do, in the headline."""
        if self.design:
            return f"depend on {', '.join(map(':'.join, experiment.design.tested))}"
        (response,) = experiment.design.tested_variables
        if not response.labels:
            return "depend on the response"
        levels = response.levels
        return f"differ between {joined(levels[::-1]) if len(levels) == 2 else f'the {len(levels)} classes'}"

    def _headline(self, summary: dict[str, Any], relation: str) -> str:
        found = f"{summary['called']:,} of {summary['tested']:,} features {relation}"
        if "fold_change" in summary:
            found += f" by over {summary['fold_change']:g}-fold"
        if summary["controls_fdr"]:
            ways = (
                " ({up:,} up, {down:,} down)".format(**summary)
                if "up" in summary and summary["called"]
                else ""
            )
            return f"{found}, at a false discovery rate of {self.alpha:g}{ways}."
        return f"{found} at a nominal {self.alpha:g}. This variant does not control false discoveries."


def prior_summary(priors: list[Prior]) -> dict[str, Any]:
    return {"prior_dof": [None if np.isinf(prior.dof) else prior.dof for prior in priors]}


def directions(effects: Vector, called: Mask) -> dict[str, int]:
    return {"up": int((effects[called] > 0).sum()), "down": int((effects[called] < 0).sum())}


def inflation(statistic: Vector, p: Vector) -> dict[str, float | None]:
    """Genomic control's lambda: the median p-value as a chi-square, over what chance gives."""
    some = slice(None, None, len(p) // FEATURES_FOR_MEDIAN + 1)
    p = p[some][(statistic[some] > 0) & (p[some] >= 0)]
    return {"inflation": float(chdtri(1, max(np.median(p), 1e-300)) / chdtri(1, 0.5)) if p.size else None}


def ranked(p: Vector) -> Indices:
    """A stable order from the much faster unstable sort: ties, and those with no p-value, keep theirs."""
    p = np.nan_to_num(p, nan=2)
    order = np.argsort(p)
    same = np.diff(p[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied][np.lexsort((order[tied], p[order[tied]]))]
    return order


def _table(names: Names, decisions: Decisions, effects: dict[str, Vector], means: Vector) -> Table:
    order = ranked(decisions.p)
    for row in effects.values():
        row[:] = row[order]
    table = {
        "feature": names[order],
        "statistic": decisions.statistic[order],
        "p": decisions.p[order],
        "q": np.full(len(order), np.nan) if decisions.q is None else decisions.q[order],
        **{f"effect_{name}": row for name, row in effects.items()},
    }
    if decisions.model_class is not None:
        table["model_class"] = decisions.model_class[order]
    return table | {name: column[order] for name, column in ({"mean": means} | decisions.columns).items()}


def _by_sample(names: Names, experiment: Experiment, values: Matrix) -> Table:
    return {"feature": names, **dict(zip(experiment.data.samples, values, strict=True))}


def _untested(names: Names) -> list[str]:
    if not names.size:
        return []
    return [f"No p-value, for too few values or no residual variance ({len(names):,}): {listed(names)}."]
