"""Everything that depends on the kind of response."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import BaseModel, ConfigDict

from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, State, Table, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes.measure import Measure, Performance, Predictions, Values
from widefold.outcomes.response import Prevalence, ResponseColumn
from widefold.outcomes.risk import Risk
from widefold.samples.units import Units

Expansion = Callable[[Matrix], tuple[Matrix, Matrix]]
"""Gives, at some scores, the log likelihood's slope in each score (the residual) and its curvature."""


class Outcome(BaseModel):
    """A kind of response, with what a study fixes of it, such as its classes. Models and summaries store it.

    `values` is one label vector, and `stack` is several for the same samples. `offsets` are the scores
    that the covariates give them, if there are any.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    type: str
    """As `response_type` names it."""
    noun: ClassVar[str]
    """As in "the response is ..."."""
    dtype: ClassVar[DTypeLike]
    settings: ClassVar[tuple[str, ...]] = ()
    """The `ResponseSettings` that it takes."""
    lead: ClassVar[Measure]
    """The measure that decides tuning, the permutation test and the verdict. Higher is better."""
    shown_measures: ClassVar[int]
    """How many measures the terminal and the report's opening show."""
    tuning_measures: ClassVar[tuple[Measure, ...]] = ()
    """Others that a predictor's path may be tuned by."""
    chance_name: ClassVar[str]
    """What summary.json calls the baseline of `chance`."""
    has_units: ClassVar[bool] = False
    """Whether its scores are in the user's units, and not log odds or log hazards."""
    always_calibrated: ClassVar[bool] = False
    """Whether `forecast` needs held-out scores even from a predictor that is not to be rescaled."""

    # Reading

    @classmethod
    @abstractmethod
    def read(cls, column: ResponseColumn) -> tuple[Self, Values]: ...

    @classmethod
    @abstractmethod
    def of_array(cls, y: NDArray[Any]) -> tuple[Self, Values]:
        """From the `y` that an estimator is given."""

    @classmethod
    @abstractmethod
    def simulated(cls, effects: Indices, random: np.random.Generator) -> tuple[Self, Values]:
        """A response that follows `effects`, which are 0, 1, 2 and so on, for the conformance suite."""

    @classmethod
    @abstractmethod
    def suits(cls, column: ResponseColumn) -> bool:
        """Whether `init` takes the column for this outcome, unless an earlier outcome suits it."""

    @classmethod
    @abstractmethod
    def first_settings(cls, column: ResponseColumn, groups: Names) -> list[tuple[str, dict[str, Any]]]:
        """The settings that `init` writes under [data], each with a remark."""

    @abstractmethod
    def read_alike(self, column: ResponseColumn) -> Values:
        """Another cohort's response, coded as this study's."""

    # Describing

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the response's codes, if it has codes."""
        return ()

    @abstractmethod
    def column(self, values: Values) -> Factor | Vector:
        """The response as a plot colours by it."""

    @abstractmethod
    def describe(self, values: Values) -> tuple[str, str]:
        """A heading, and the response in a few words."""

    def notes(self, values: Values) -> list[str]:
        """Warnings for the user."""
        return []

    # Splitting, screening and testing

    @abstractmethod
    def strata(self, values: Values) -> Factor:
        """Every training set holds each stratum."""

    def most_folds(self, values: Values) -> int:
        return len(values)

    def completed(self, stack: Values) -> Values:
        """Where shuffling leaves a training set without a stratum, one of its samples is given that."""
        return stack

    @abstractmethod
    def contrasts(self, stack: Values, offsets: Matrix | None) -> Matrix:
        """Vectors by contrasts by samples: orthonormal directions that span the response less its mean."""

    @abstractmethod
    def slicings(
        self, stack: Values, offsets: Matrix | None, counts: Sequence[int]
    ) -> list[tuple[Indices, int]]:
        """The distinct ways to cut the response into about so many slices: codes, and their number."""

    @abstractmethod
    def numbers(self, stack: Values, offsets: Matrix | None) -> Matrix | None:
        """The response along a line, or None if it has no order."""

    @abstractmethod
    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        """The response as a term of a per-feature model."""

    # Predicting

    @property
    @abstractmethod
    def width(self) -> int:
        """How many scores a predictor gives each sample."""

    @abstractmethod
    def empty_scores(self, stack: Values) -> Matrix:
        """Vectors by scores: what a model without any feature gives every sample."""

    @abstractmethod
    def expansion(self, stack: Values) -> Expansion:
        """For arrays of vectors by samples by scores."""

    def centred(self, scores: Matrix) -> Matrix:
        """Without any part that changes no prediction."""
        return scores

    def calibration(self, held_out: Predictions, repeats: int, rescale: bool, holds_prior: bool) -> State:
        """What to learn from one vector's held-out scores, in which each sample occurs `repeats` times."""
        return {}

    def forecast(self, scores: Matrix, calibration: State) -> Matrix:
        """The calibrated scores, followed by any columns that come of them, such as probabilities."""
        return scores

    def linear_scale(self, calibration: State) -> tuple[tuple[str, ...], Matrix, Vector]:
        """Scores times the matrix, plus the vector, are what a formula gives. Several results have names."""
        return (), np.eye(1) * calibration.get("slope", 1.0), np.zeros(1)

    @abstractmethod
    def formula_in_words(self) -> str:
        """What a formula gives."""

    def decision_rule(self, calibration: State) -> dict[str, float]:
        """For the summary: any threshold that was learned."""
        return {}

    def mix(self, scores: Matrix, calibration: State, expected: Vector) -> Vector:
        """The share of each of the `classes` among these samples, given the shares `expected` of them."""
        return expected

    def at_prevalence(self, prevalence: Prevalence, calibration: State) -> tuple[Self, State]:
        """The outcome and a model's calibration, for another population."""
        raise InputError(f"a prevalence belongs to classes, but the response is {self.noun}. Leave it out.")

    @abstractmethod
    def truth_columns(self, values: Values) -> Table: ...

    @abstractmethod
    def predicted_columns(self, forecast: Matrix) -> Table:
        """The forecast has samples in rows."""

    # Measuring

    @property
    @abstractmethod
    def measures(self) -> tuple[Measure, ...]:
        """What a run reports, the lead first."""

    @abstractmethod
    def orderings(self, values: Values, forecast: Matrix) -> list[tuple[Vector, Mask, Vector]]:
        """The times, events and risks whose concordance says that samples are put in the right order."""

    def tuning_measure(self, name: str) -> Measure:
        return {measure.name: measure for measure in (*self.tuning_measures, self.lead)}[name]

    def performance(self, repeats: Predictions, units: Units) -> Performance:
        """Each measure, with its interval."""
        means = [(measure, measure.of_study(repeats)) for measure in self.measures]
        return Performance(
            metrics={measure.name: mean for measure, mean in means},
            intervals={measure.name: measure.interval(mean, repeats, units) for measure, mean in means},
        )

    def for_cohort(self, values: Values) -> Self:
        """As another cohort's predictions are to be measured."""
        return self

    @abstractmethod
    def external(self, cohort: Predictions, units: Units) -> Performance:
        """`performance` on another cohort, which is one vector, with its calibration and the like."""

    def risks(self, values: Values, forecast: Matrix) -> list[Risk]:
        """Each event whose probability is forecast."""
        return []

    def prediction_table(self, samples: Names, repeats: Predictions) -> Table:
        count = len(repeats.truth)
        return {
            "sample": np.tile(samples, count),
            "repeat": np.arange(1, count + 1).repeat(len(samples)),
            "fold": repeats.folds.ravel() + 1,
            **self.truth_columns(np.concatenate(repeats.truth)),
            **self.predicted_columns(np.concatenate(repeats.scores)),
        }

    def constant_predictions(self, values: Values) -> Predictions:
        scores = self.empty_scores(values[None])[:, None].repeat(len(values), axis=1)
        return Predictions(values[None], scores, np.zeros(len(values), np.int64))

    def chance(self, values: Values) -> dict[str, float]:
        """What the same prediction for every sample scores."""
        constant = self.constant_predictions(values)
        forecast = self.forecast(
            constant.scores, self.calibration(constant, 1, rescale=False, holds_prior=False)
        )
        return {
            measure.name: measure.of_study(replace(constant, scores=forecast)) for measure in self.measures
        }

    @abstractmethod
    def claim(self, response: str) -> tuple[str, str]:
        """What a good model does: a verb in its plain form, and the rest."""

    @abstractmethod
    def achievement(self, score: float) -> str:
        """The lead measure in plain words, to follow "the model"."""
