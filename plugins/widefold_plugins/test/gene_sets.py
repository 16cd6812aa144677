import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import Field

from widefold import (
    Data,
    Findings,
    InputError,
    Mask,
    Matrix,
    Names,
    SignificanceTest,
    Table,
    Vector,
    joined,
    labels_of,
)
from widefold.numerics import q_values
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.linear.describing import design_summary
from widefold_plugins.solvers.linear.experiment import Experiment
from widefold_plugins.solvers.linear.fit import Projector, feature_means
from widefold_plugins.solvers.linear.options import Designed
from widefold_plugins.solvers.linear.shuffles import added_columns, shuffled_columns
from widefold_plugins.solvers.sets.gmt import Sets
from widefold_plugins.solvers.sets.overlap import enrichment
from widefold_plugins.solvers.sets.rotation import Cloud
from widefold_plugins.test.linear import ADDITIVE_SCALES

MOST_LEADING, MOST_IN_HEADLINE = 10, 3
COUNTED = ("counts", "tpm", "log-counts", "proportions")
MANY_ZEROS, FEWEST_FOR_DEPTH = 0.25, 20
LEAST_TOP_SHARE = 4
"""The top is at most one feature in so many."""


@dataclass
class _FromShuffles:
    top: int = 0
    enrichment: Table = field(default_factory=dict)
    directional: Correction = field(default_factory=Correction)
    mixed: Correction = field(default_factory=Correction)


class GeneSets(Designed, SignificanceTest):
    """Which gene sets change: all one way, as in limma's fry, or either way.

    The null hypothesis is that no member changes, and it holds however the members are correlated.
    Where most genes change, most sets do too: read them by rank then. It also finds the sets that the
    top features are enriched in, against those of shuffled labels.
    """

    name = "test.gene_sets"
    title = "the rotation test of gene sets"
    citation = "Wu and others (2010), Bioinformatics 26:2176"
    takes_scales = ADDITIVE_SCALES

    gmt: Path
    """The sets, as a GMT file of feature ids or symbols. The path is relative to the workflow file."""
    min_size: int = Field(5, ge=1)
    """A set needs so many members among the tested features."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate at which sets are called."""
    calibrate: bool = True
    """Check the p-values against shuffled labels, and raise them where the textbook's are too small."""
    top: int = Field(100, ge=0)
    """How many of the most significant features make the signature that is checked for enrichment."""

    def check(self, data: Data) -> None:
        if len(self.experiment_for(data).strata) > 1:
            raise InputError("some terms vary within groups, and some between. Name one kind in `terms`.")
        Sets.of(self.gmt, data, data.varying, self.min_size)

    def test(self, data: Data) -> Findings:
        experiment = _allowing_for_depth(self.experiment_for(data))
        (stratum,), units = experiment.strata, experiment.data
        projector, means = Projector(stratum, np.arange(len(units.x))), feature_means(units)
        residuals, tested = projector.reduced(np.nan_to_num(units.x - means, copy=False)), projector.tested
        scores, variance = projector.split(residuals)
        sets = Sets.of(self.gmt, data, (variance > 0) | scores.any(axis=0), self.min_size)
        trend = means if _is_counted(data) else None
        cloud = Cloud(residuals + tested.T @ scores, projector.dof + len(tested), trend, sets)
        gains, weighted = cloud.gains(tested[None]), cloud.weighted(tested)
        centres, learned = sets.means(weighted), _FromShuffles()
        if (self.calibrate or self.top) and (shuffled := shuffled_columns(stratum, data.seed)) is not None:
            frames, repeats = added_columns(projector, shuffled)
            null = Cloud(residuals, projector.dof, trend, sets)
            learned = self._shuffled(null, frames[~repeats], gains[:, 0])
        p = learned.directional(cloud.directional_p(centres, tested[None])[:, 0])
        mixed = learned.mixed(cloud.mixed_p(gains, len(tested))[:, 0])
        effects = projector.to_effects() @ tested @ centres.T
        coefficients = experiment.design.coefficients(experiment.design.tested)
        largest, places = np.abs(effects).argmax(axis=0), np.array([*map(_plain, coefficients)], object)
        table = {
            "set": sets.names,
            "size": sets.sizes,
            "direction": np.where(effects[largest, np.arange(len(p))] > 0, "up", "down").astype(object),
            "p": p,
            "q": q_values(p),
            "mixed_p": mixed,
            "mixed_q": q_values(mixed),
            **{f"effect_{name}": row for name, row in zip(coefficients, effects, strict=True)},
            **({"largest_in": places[largest]} if len(places) > 1 else {}),
            "leading": _leading(sets, weighted @ tested.T, p <= mixed, labels_of(data, data.features)),
            **learned.enrichment,
        }
        order = np.argsort(p, kind="stable")
        table = {name: column[order] for name, column in table.items()}
        return self._findings(experiment, sets, table, learned)

    def _shuffled(self, null: Cloud, frames: Matrix, gains: Vector) -> _FromShuffles:
        null_gains, top = null.gains(frames), min(self.top, int(np.count_nonzero(gains)) // LEAST_TOP_SHARE)
        learned = _FromShuffles(top, enrichment(null.sets, gains, null_gains, top) if top else {})
        if self.calibrate:
            learned.directional = Correction.of([null.directional_p(null.sets.means(null.points), frames).T])
            learned.mixed = Correction.of([null.mixed_p(null_gains, frames.shape[1], least_excess=1).T])
        return learned

    def _findings(self, experiment: Experiment, sets: Sets, table: Table, learned: _FromShuffles) -> Findings:
        called, mixed = (int((table[name] <= self.alpha).sum()) for name in ("q", "mixed_q"))
        ways = table["direction"] + (" in " + table["largest_in"] if "largest_in" in table else "")
        first = [
            f"{table['set'][at].partition('%')[0]} ({ways[at]})" for at in range(called)[:MOST_IN_HEADLINE]
        ]
        headline = (
            f"{called:,} of {len(sets.names):,} gene sets move one way, and {mixed:,} have members that move "
            f"either way, at a false discovery rate of {self.alpha:g}."
            + (f" First: {joined(first)}." if first else "")
            + f" {sets.matched:,} of the file's {sets.genes:,} genes are among the tested features."
        )
        summary = {
            "called": called,
            "called_mixed": mixed,
            "alpha": self.alpha,
            "sets": len(sets.names),
            "genes": sets.genes,
            "matched": sets.matched,
            **design_summary(experiment),
            "top": learned.top,
            "corrected": learned.directional.corrects or learned.mixed.corrects,
        }
        return Findings(headline, summary, notes=experiment.notes(), other_tables={"gene_sets": table})


def _is_counted(data: Data) -> bool:
    return data.assay is not None and data.assay.name in COUNTED


def _allowing_for_depth(experiment: Experiment) -> Experiment:
    """Where zeros are common, a deeper sample has fewer, which lifts every set at once."""
    data = experiment.data
    if not _is_counted(data) or experiment.unit_count < FEWEST_FOR_DEPTH:
        return experiment
    if np.mean(data.x == np.nanmin(data.x)) < MANY_ZEROS:
        return experiment
    return experiment.adjusted_for("each sample's mean level", np.nanmean(data.x, axis=1, keepdims=True))


def _plain(coefficient: str) -> str:
    return re.sub(r"^response\[(.*)\]$", r"\1", coefficient)


def _leading(sets: Sets, scores: Matrix, one_way: Mask, names: Names) -> Names:
    """The members that go furthest, by over a deviation: the set's way, unless its mixed p is the smaller."""
    ways, lengths, leading = sets.means(scores), np.sqrt((scores**2).mean(axis=1)), []
    ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(1e-300)
    for members, way, directed in zip(sets.each(), ways, one_way, strict=True):
        reach = scores[members] @ way if directed else lengths[members]
        furthest = np.argsort(-reach, kind="stable")[:MOST_LEADING]
        leading.append(", ".join(dict.fromkeys(names[members[furthest[reach[furthest] > 1]]])))
    return np.array(leading, object)
