"""What the training samples were like once they were comparable, and how far new ones are from that."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from widefold.data.data import Data
from widefold.model.narrowing import narrowed, needed_at, places
from widefold.model.pipeline import Pipeline
from widefold.model.rule import Rule
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, Vector
from widefold.numerics.moments import observed_moments

PANEL = 500
"""How many of the model's features are watched, and how many others."""
FEWEST_FOR_PATTERNS = 20
# In standard deviations. No single feature makes a sample far.
LARGEST_Z = 8.0
LEAST_SPREAD = 0.25
"""As a share of the typical one: a feature that hardly varied in training may do so later."""
MOST_WEIGHT_FILLED = 0.2
AXES, MOST_SAMPLES_READ = 3, 200
CLEAR_COHERENCE = 4.0
SKETCH_WIDTH, SKETCH_TOLERANCE = 12, 0.05


@dataclass(frozen=True, eq=False)
class Profile:
    """The defaults serve a model that kept no more than means and deviations."""

    columns: Indices
    """Of the comparable matrix: those that the model reads, and a spread of others."""
    centre: Vector
    spread: Vector
    weight: Vector
    """Each one's share of the model's weight."""
    panels: Mask
    """Two rows: the model's weightiest features, and the evenly spaced ones."""
    directions: Matrix
    """In which the response moves a sample's z-scores."""
    class_offsets: Matrix
    """Each class's mean less the `centre`, if there are classes."""
    axes: Matrix
    """The first principal components of the z-scores, if those of half the samples held in the rest."""
    farthest: Vector = field(default_factory=lambda: np.full(2, 3.0))
    """The limit of a sample's root-mean-square z-score, in each panel."""
    nearest: float = 0.0
    """Its lower limit, in the second panel."""
    usual: float = 0.0
    """Its median there."""
    level: float = np.inf
    """The limit of a sample's mean z-score."""
    cohort_level: float = np.inf
    """That of a cohort's."""
    least_coherence: float = 0.0
    shift: float = 1.5
    """The limit of a large cohort's `shift_of`."""
    lost: float = MOST_WEIGHT_FILLED
    """The share of the weight that a sample may lack."""
    gaps: float = 0.0
    """The largest share that a training sample lacked of the needed features."""
    depth: float = 0.0
    """The smallest total of counts in training, if the model corrects for depth."""
    class_shares: Vector = field(default_factory=lambda: np.zeros(0))
    sketches: Matrix = field(default_factory=lambda: np.zeros((0, SKETCH_WIDTH)))
    id_hashes: Indices = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of(cls, pipeline: Pipeline, data: Data) -> Self:
        """`data` is what the pipeline was fitted on."""
        columns = _watched(pipeline)
        small, held = narrowed(pipeline.treating_unseen("leave"), columns)
        raw = data if len(held) == len(data.features) else data.columns(held)
        names = pipeline.names[pipeline.comparable_after][columns]
        comparable = small.transformed(raw, pipeline.comparable_after)
        at = places(names, comparable.features)
        x = comparable.x if len(at) == len(comparable.features) else comparable.columns(at).x
        _, centre, variance = observed_moments(x)
        profile = cls._of_moments(pipeline, columns, centre, np.sqrt(variance))
        found: dict[str, Any] = {"id_hashes": np.sort(_hashes(data.samples))} | profile._limits(x, data)
        if data.classes:
            member = data.response.one_hot()[0]
            means = np.array([observed_moments(x[rows])[1] - centre for rows in member])
            found |= {"class_shares": member.mean(axis=1), "class_offsets": means}
        needed = held.searchsorted(needed_at(pipeline))
        if raw.has_missing and needed.size:
            gaps, at = np.isnan(raw.x), places(names, raw.features)
            weight = profile.weight * (at >= 0)
            found["lost"] = max(MOST_WEIGHT_FILLED, *(weight[row[at]].sum() for row in gaps))
            found["gaps"] = gaps[:, needed].mean(axis=1).max()
        corrects = any(step.transform and not step.method.per_feature for step in pipeline.transforms)
        if data.assay and data.assay.name == "counts" and corrects:
            found["depth"] = np.maximum(np.nansum(raw.x[:, needed], axis=1).min(), 1)
        return replace(profile, **found)

    @classmethod
    def restored(cls, arrays: dict[str, Any]) -> Self | None:
        return cls(**arrays) if arrays else None

    @classmethod
    def of_state(cls, pipeline: Pipeline) -> Self | None:
        """For a model that stored no profile, if a step knows the means and deviations."""
        for step in pipeline.transforms[pipeline.comparable_after :]:
            if step.transform:
                if (moments := step.transform.moments(step.state)) is None:
                    break
                columns = _watched(pipeline)
                profile = cls._of_moments(pipeline, columns, moments[0][columns], moments[1][columns])
                # How many gaps were usual is not known.
                return replace(profile, lost=1.0, gaps=0.9) if pipeline.imputes else profile
        return None

    @classmethod
    def _of_moments(cls, pipeline: Pipeline, columns: Indices, centre: Vector, spread: Vector) -> Self:
        start = pipeline.comparable_after
        weight = np.isin(columns, needed_at(pipeline, start)).astype(np.float64)
        if (rule := Rule.of(pipeline)) and pipeline.outcome:
            folded, first = rule.folded(pipeline, start)
            if not first:
                at = places(rule.features, pipeline.names[start][columns])
                sizes = np.linalg.norm(pipeline.outcome.centred(rule.weights[: len(at)]), axis=1)
                weight[at] = sizes * folded.factor * spread[at]
        weight /= weight.sum() or 1
        panels = np.zeros((2, len(columns)), bool)
        panels[0, np.argsort(-weight, kind="stable")[: min(PANEL, np.count_nonzero(weight))]] = True
        panels[1] = np.isin(columns, _evenly(len(pipeline.names[start])))
        none = np.zeros((0, len(columns)))
        return cls(columns, centre, spread, weight, panels & (spread > 0), none, none, none)

    def _limits(self, x: Matrix, data: Data) -> dict[str, Any]:
        """From each training sample's z-scores against the others, as a new sample's would be."""
        n, watched = len(x), self.watched
        if n < 4 or not watched.size:
            return {}
        deviations = np.nan_to_num(x[:, watched] - self.centre[watched])
        variance = (n * self.spread[watched] ** 2 - deviations**2 * n / (n - 1)) / (n - 1)
        z = (deviations * n / (n - 1) / np.sqrt(variance.clip(self.least_spread**2))).clip(
            -LARGEST_Z, LARGEST_Z
        )
        distances, strata, own = self.distances(z)[0], data.response.strata(), self.z(x)
        low, middle, high = np.quantile(distances, [0.05, 0.5, 0.95], axis=1)
        # A rare class is far from the mean, and must be answered all the same.
        for code in np.unique(strata.codes):
            high = np.maximum(high, np.median(distances[:, strata.codes == code], axis=1))
        levels = np.nan_to_num(self.levels(z))
        by_stratum = np.abs(np.bincount(strata.codes, levels) / np.bincount(strata.codes).clip(1)).max()
        directions = np.zeros((len(contrasts := data.response.contrasts()[0]), len(self.columns)))
        directions[:, watched] = contrasts @ np.nan_to_num(own)
        return {
            "farthest": np.maximum(2 * middle, 1.5 * high),
            "nearest": 0.5 * low[1],
            "usual": middle[1],
            "level": max(0.75, 5 * levels.std(), 1.5 * by_stratum),
            "cohort_level": max(0.3, 3 * levels.std(), 1.5 * by_stratum),
            "shift": np.sqrt(0.75**2 + 3 / min(strata.sizes().values())),
            "directions": directions,
            **self._axes(np.nan_to_num(own[:: len(own) // MOST_SAMPLES_READ + 1])),
            "sketches": self._sketched(own) if len(watched) >= FEWEST_FOR_PATTERNS else self.sketches,
        }

    def _axes(self, z: Matrix) -> dict[str, Any]:
        def of(z: Matrix) -> Matrix:
            axes = np.zeros((AXES, len(self.columns)))
            axes[:, self.watched] = np.linalg.eigh(z @ z.T)[1][:, -AXES:].T @ z
            return axes

        if len(z) < FEWEST_FOR_PATTERNS:
            return {}
        first, second = np.array_split(z, 2)
        held = replace(self, axes=of(first)).coherence(second)
        # Under scrambled ids it is about 0.8, but varies where a few components hold nearly everything.
        return {"axes": of(z), "least_coherence": np.clip(held / 8, 1.5, 3)} if held > CLEAR_COHERENCE else {}

    @property
    def watched(self) -> Indices:
        return np.flatnonzero(self.panels.any(axis=0))

    @property
    def least_spread(self) -> float:
        return LEAST_SPREAD * float(np.median(self.spread[self.watched])) if self.watched.size else 1.0

    def only(self, kept: Mask) -> Self:
        """For a matrix that lacks the other columns."""
        parts = ("columns", "centre", "spread", "weight", "panels", "directions", "class_offsets", "axes")
        sketches = self.sketches if kept[self.watched].all() else self.sketches[:0]
        return replace(self, **{part: getattr(self, part)[..., kept] for part in parts}, sketches=sketches)

    def z(self, x: Matrix) -> Matrix:
        """Samples by `watched` columns. `x` has all the `columns`."""
        at = self.watched
        return ((x[:, at] - self.centre[at]) / self.spread[at].clip(self.least_spread)).clip(
            -LARGEST_Z, LARGEST_Z
        )

    def distances(self, z: Matrix) -> tuple[Matrix, Matrix]:
        """Panels by samples: the root-mean-square z-score, and the number of values in it."""
        panels = 1.0 * self.panels[:, self.watched]
        counts = panels @ ~np.isnan(z).T
        return np.sqrt(panels @ np.nan_to_num(z**2).T / counts.clip(1)), counts

    def levels(self, z: Matrix) -> Vector:
        """The mean z-score of the features that the model does not lean on; NaN if they are few."""
        z = z[:, ~self.panels[0, self.watched]]
        counts = np.count_nonzero(~np.isnan(z), axis=1)
        return np.nansum(z, axis=1) / np.where(counts >= FEWEST_FOR_PATTERNS, counts, np.nan)

    def shift_of(self, z: Matrix) -> float:
        """The root mean square of a cohort's mean z-scores, less what another mix of responses explains."""
        counts, means, _ = observed_moments(np.ascontiguousarray(z))
        seen = counts > len(z) / 2
        means, directions = means[seen], self.directions[:, self.watched[seen]].T
        if directions.size:
            means = means - directions @ np.linalg.lstsq(directions, means)[0]
        return float(np.sqrt(np.square(means).sum() / max(len(means), 1)))

    def unit_of(self, x: Matrix) -> float:
        """The factor by which both the features' means and their spreads differ from training's, or 1."""
        counts, means, variances = observed_moments(x)
        at = self.panels[1] & (counts > len(x) / 2)
        centre, spread = self.centre[at], self.spread[at]
        # Means that are mostly the noise of training would seem to shrink.
        if len(centre) < FEWEST_FOR_PATTERNS or centre.var() * len(self.id_hashes) < 15 * np.mean(spread**2):
            return 1.0
        of_means = np.cov(centre, means[at])[0, 1] / centre.var(ddof=1)
        of_spreads = np.median(np.sqrt(variances[at]) / spread)
        return float(of_means) if abs(of_means - of_spreads) < 0.15 * of_means else 1.0

    def coherence(self, z: Matrix) -> float:
        """How much further a typical sample lies along the `axes` than along any. NaN if that is unknown."""
        if not self.axes.size or z.shape[1] < 5 * FEWEST_FOR_PATTERNS:
            return np.nan
        # A sample's level is the same under any ids.
        z, axes = (
            part - part.mean(axis=1, keepdims=True) for part in (np.nan_to_num(z), self.axes[:, self.watched])
        )
        basis = np.linalg.qr(axes.T)[0]
        return float(np.median(np.square(z @ basis).mean(axis=1) / np.square(z).mean(axis=1).clip(1e-12)))

    def has_values_of(self, z: Matrix) -> Mask:
        """Which samples have the values of one in training, but for rounding."""
        new, found = self._sketched(z), np.zeros(len(z), bool)
        for sketch in self.sketches:
            found |= np.abs(new - sketch).max(axis=1) < SKETCH_TOLERANCE
        return found

    def has_ids_of(self, samples: Names) -> Mask:
        return np.isin(_hashes(samples), self.id_hashes)

    def _sketched(self, z: Matrix) -> Matrix:
        """A few sums that tell samples apart, from which their values cannot be had."""
        waves = np.sin(np.outer(np.arange(1, z.shape[1] + 1) ** 2, np.arange(1, SKETCH_WIDTH + 1)))
        return np.nan_to_num(z) @ waves / np.sqrt(max(z.shape[1], 1) / 2)


def _watched(pipeline: Pipeline) -> Indices:
    start = pipeline.comparable_after
    return np.union1d(needed_at(pipeline, start), _evenly(len(pipeline.names[start])))


def _evenly(count: int) -> Indices:
    return np.linspace(0, count - 1, min(count, PANEL)).astype(np.int64)


def _hashes(samples: Names) -> Indices:
    return np.array([zlib.crc32(str(name).encode()) for name in samples], np.int64)
