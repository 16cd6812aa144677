"""Makes new samples comparable with those of training, and withholds any that are not."""

from dataclasses import replace

import numpy as np

from widefold.data.data import Data
from widefold.errors import InputError, listed
from widefold.model.narrowing import places
from widefold.model.options import PredictOptions
from widefold.model.pipeline import Pipeline
from widefold.model.profile import FEWEST_FOR_PATTERNS, Profile
from widefold.model.rule import scores_of
from widefold.model.step import FittedStep
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, as_names
from widefold.numerics.moments import column_medians, observed_moments
from widefold.stages.caller import Caller
from widefold.stages.transforms import BatchAdjuster

SMALLEST_COHORT, SMALLEST_ALIGNED = 5, 10
SHALLOW = 0.1
"""As a share of the shallowest training sample's depth."""
STRAY = 3.0
"""As a multiple of the usual distance from the cohort's own medians."""
OTHER_UNIT = 1.28
"""Base 2 logarithms are 1.44 times the natural ones."""
MIX_STEPS = 10
ALIGNED = (
    "Each feature is given the mean and spread that it had in training. This assumes that the cohort is "
    "as varied as that of training, with every class in it, and makes each prediction depend on the others."
)


class UnlikeCohortError(InputError):
    """Its message is the evidence, as a clause."""


class Checked:
    """`data` has the samples that are answered, through the steps that make them comparable."""

    def __init__(
        self, pipeline: Pipeline, profile: Profile, names: Names, data: Data, options: PredictOptions
    ) -> None:
        """`names` are those of the profile's columns."""
        self._pipeline, self._profile, self._names, self._options = pipeline, profile, names, options
        self._raw = self.data = data
        self.notes: list[str] = []
        self.rows = np.arange(len(data.samples))
        self.flags = as_names([""] * len(self.rows))
        self.in_training = np.zeros(len(self.rows), bool)
        """Whether a sample has the values of a training sample."""

    def run(self, needed: Indices, absent: Mask) -> None:
        """Both are of the columns as they were read."""
        gaps, at = np.isnan(self._raw.x), places(self._names, self._raw.features)
        self._withhold_incomplete(gaps, needed, absent, at)
        measured = len(self.rows)
        self._withhold_shallow(needed)
        # A step that fills gaps does so as in training, where no feature was absent.
        unknown = (gaps & (absent | (not self._pipeline.imputes)))[:, at] & (at >= 0)
        x = self._comparable(unknown)
        self.in_training[self.rows] = self._profile.has_values_of(self._profile.z(x))
        if self._options.align:
            x = self._aligned(x)
        if not self._options.any_scale:
            before, x = len(self.rows), x[self._withhold_far(self._profile.z(x))]
            self._require_like_training(x, measured)
            if len(self.rows) < before and self._adjusts_from_cohort and not self._options.align:
                x = self._comparable(unknown)
        filled = (unknown & ~absent[at])[self.rows][:, self._profile.weight > 0]
        if filled.any():
            self.notes.append(
                f"Missing values ({filled.sum():,}) are taken as typical of training, in "
                f"{listed(self.data.samples[filled.any(axis=1)])}."
            )
        self._take(x)
        if self._options.align and self._profile.class_shares.size:
            self._allow_for_the_mix(x)

    def _take(self, x: Matrix) -> None:
        """Puts the profile's columns back, with the training means in their gaps."""
        values = np.nan_to_num(self.data.x)
        values[:, places(self._names, self.data.features)] = np.where(np.isnan(x), self._profile.centre, x)
        self.data = replace(self.data, x=values)

    def _allow_for_the_mix(self, x: Matrix) -> None:
        """Centring hides a mix of classes other than training's, but the clusters of the scores show it."""
        pipeline, profile = self._pipeline, self._profile
        assert pipeline.outcome
        for _ in range(MIX_STEPS):
            scores = scores_of(pipeline, pipeline.prepared(self.data))
            mix = pipeline.outcome.mix(scores, pipeline.calibration, profile.class_shares)
            self._take(x + mix @ profile.class_offsets)

    def typical(self) -> Data:
        """A sample at the training means, laid out as `data` is."""
        x = np.append(self._profile.centre, 0)[places(self.data.features, self._names)]
        return Data(x[None], as_names(["typical"]), self.data.features)

    @property
    def _adjusts_from_cohort(self) -> bool:
        methods = (step.method for step in self._pipeline.transforms)
        return any(isinstance(method, BatchAdjuster) and method.unseen == "adjust" for method in methods)

    def _withhold(self, faulty: Mask, reasons: list[str]) -> Mask:
        """Of the samples that are left. Gives those that stay."""
        if faulty.any():
            self.flags[self.rows[faulty]] = reasons
            self.rows, self.data = self.rows[~faulty], self.data.rows(np.flatnonzero(~faulty))
        return ~faulty

    def _withhold_above(self, values: Matrix, limit: Matrix | float, reason: str) -> Mask:
        faulty = values > limit
        return self._withhold(faulty, [reason.format(value) for value in values[faulty]])

    def _withhold_incomplete(self, gaps: Mask, needed: Indices, absent: Mask, at: Indices) -> None:
        profile = self._profile
        if (~absent).any():
            self._withhold_above(gaps[:, ~absent].min(axis=1), 0, "every value is missing")
        lost = gaps[np.ix_(self.rows, at)] @ (profile.weight * (at >= 0))
        self._withhold_above(lost, profile.lost + 1e-9, "it lacks {:.0%} of the model's weight")
        if len(given := needed[~absent[needed]]) >= FEWEST_FOR_PATTERNS:
            shares = gaps[np.ix_(self.rows, given)].mean(axis=1)
            self._withhold_above(shares, (1 + profile.gaps) / 2, "{:.0%} of its values are missing")

    def _withhold_shallow(self, needed: Indices) -> None:
        if depth := float(self._profile.depth):
            totals = np.nansum(self.data.x[:, needed], axis=1)
            shallow = totals <= SHALLOW * depth * (not self._options.any_scale)
            reason = f"it has {{:,.0f}} counts, against at least {depth:,.0f} in training"
            self._withhold(shallow, list(map(reason.format, totals[shallow])))

    def _comparable(self, unknown: Mask) -> Matrix:
        """The profile's columns, with NaN for what is to be filled."""
        self.data = self._raw if len(self.rows) == len(self.flags) else self._raw.rows(self.rows)
        for step in self._pipeline.steps[: self._pipeline.comparable_after]:
            if self.data.has_missing and step.transform and not step.method.accepts_missing:
                self.data = replace(
                    self.data, x=np.where(np.isnan(self.data.x), self.typical().x, self.data.x)
                )
            self._pass(step)
        x = self.data.x.take(places(self._names, self.data.features), axis=1)
        x[unknown[self.rows]] = np.nan
        return x

    def _pass(self, step: FittedStep) -> None:
        """A sample that a normalizer cannot take, such as a raw one among logs, does not stop the others."""
        try:
            self.data = step.passed_on(self.data, Caller())
        except InputError:
            if step.method.reads_batch:
                raise
            faults = as_names(
                [_fault(step, self.data.rows(np.array([row]))) for row in range(len(self.rows))]
            )
            if (faults != "").mean() > 0.5:
                raise
            self._withhold(faults != "", faults[faults != ""].tolist())
            self.data = step.passed_on(self.data, Caller())

    def _aligned(self, x: Matrix) -> Matrix:
        """With each feature's mean and deviation as in training. Strays have no part in those."""
        profile = self._profile
        if len(x) >= SMALLEST_ALIGNED and (at := profile.watched).size:
            apart = (x[:, at] - column_medians(x[:, at])) / profile.spread[at].clip(profile.least_spread)
            sizes = np.sqrt(np.nansum(apart**2, axis=1))
            reason = "it is {:.1f} times as far from its own cohort as is usual"
            x = x[self._withhold_above(sizes / (np.median(sizes) or np.inf), STRAY, reason)]
        if len(x) < SMALLEST_ALIGNED:
            raise InputError(
                f"--align cohort needs at least {SMALLEST_ALIGNED} usable samples, and there are {len(x)}. "
                "Give the whole cohort at once."
            )
        self.notes.append(ALIGNED)
        _, means, variances = observed_moments(x)
        factors = np.divide(profile.spread, np.sqrt(variances), out=np.zeros(len(means)), where=variances > 0)
        return profile.centre + (x - means) * factors

    def _withhold_far(self, z: Matrix) -> Mask:
        profile, before = self._profile, self.rows
        distances, counts = profile.distances(z)
        # The mean of a few squares varies more than the limit allows for.
        limits = np.maximum(profile.farthest[:, None], np.sqrt(3 + 22 / counts.clip(1)))
        far = np.where(distances > limits, distances, 0).max(axis=0)
        left = self._withhold_above(
            far, 0, "its values lie {:.1f} standard deviations from those of training"
        )
        level = np.abs(profile.levels(z[left]))
        left[left] = self._withhold_above(
            level, profile.level, "its values are shifted by {:.1f} standard deviations"
        )
        flat = (distances[1] < profile.nearest) & (counts[1] >= 2 * FEWEST_FOR_PATTERNS)
        self._withhold_above(flat[left], 0, "its values vary far less than those of any training sample")
        return np.isin(before, self.rows)

    def _require_like_training(self, x: Matrix, measured: int) -> None:
        z = self._profile.z(x)
        if measured >= SMALLEST_COHORT and len(z) < measured / 2:
            example = self.flags[self.flags != ""][-1]
            raise UnlikeCohortError(
                f"{measured - len(z):,} of {measured:,} samples would be withheld (for one, {example})"
            )
        if len(z) >= SMALLEST_ALIGNED:
            if not 1 / OTHER_UNIT < (unit := self._profile.unit_of(x)) < OTHER_UNIT:
                raise UnlikeCohortError(f"its values are {unit:.2f} times as large, as if in another unit")
            if self._profile.coherence(z) < self._profile.least_coherence:
                raise UnlikeCohortError("its features do not rise and fall together as they did in training")
            distances, counts = (part[1] for part in self._profile.distances(z))
            if np.median(distances) < self._profile.usual / 2 and counts.max() >= FEWEST_FOR_PATTERNS:
                raise UnlikeCohortError("its values vary less than half as much as those of training")
        if len(z) >= SMALLEST_COHORT:
            if (level := abs(np.median(self._profile.levels(z)))) > self._profile.cohort_level:
                raise UnlikeCohortError(f"its values are shifted by {level:.1f} standard deviations")
            # The mean of a small cohort strays by chance, and more so in a few features.
            chance = 3 / len(z) * (1 + 5 / max(z.shape[1], 1))
            if (shift := self._profile.shift_of(z)) > np.sqrt(self._profile.shift**2 + chance):
                raise UnlikeCohortError(f"its features' means are {shift:.1f} standard deviations away")


def _fault(step: FittedStep, sample: Data) -> str:
    try:
        step.passed_on(sample, Caller())
    except InputError as error:
        return str(error).partition(". ")[0]
    return ""
