"""Everything that depends on the kind of response."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import BaseModel, ConfigDict

from widefold.numerics.arrays import Indices, Matrix, Names, State, Table, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes.measure import Measure, Performance, Predictions, Values
from widefold.samples.sheet import Sheet
from widefold.samples.units import Units


@dataclass(frozen=True)
class ResponseColumn:
    """The response as the user gave it: a column of the sheet, for the samples that are analysed."""

    sheet: Sheet
    samples: Names
    name: str
    one_vs_rest: str | None = None


class Outcome(BaseModel):
    """A kind of response, with what a study fixes of it, such as its classes. Models and summaries store it.

    `values` is one label vector, and `stack` is several for the same samples.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    type: str
    """As `response_type` names it."""
    noun: ClassVar[str]
    """As in "the response is ..."."""
    dtype: ClassVar[DTypeLike]
    measures: ClassVar[tuple[Measure, ...]]
    """What a run reports. The first decides tuning, the permutation test and the verdict."""
    shown_measures: ClassVar[int]
    """How many of them the terminal and the report's opening show."""
    tuning_measures: ClassVar[tuple[Measure, ...]] = ()
    """Others that a predictor's path may be tuned by."""
    chance_name: ClassVar[str]
    """What summary.json calls the baseline of `chance`."""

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
    def first_settings(cls, column: ResponseColumn, groups: Names) -> tuple[str, dict[str, Any]]:
        """A remark, and the settings that `init` writes under [data]."""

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
        """Folds spread each stratum evenly, and every training set holds them all."""

    @abstractmethod
    def contrasts(self, stack: Values) -> Matrix:
        """Vectors by contrasts by samples: orthonormal directions that span the response less its mean."""

    @abstractmethod
    def slicings(self, stack: Values, counts: Sequence[int]) -> list[tuple[Indices, int]]:
        """The distinct ways to cut the response into about so many slices: codes, and their number."""

    @abstractmethod
    def numbers(self, stack: Values) -> Matrix | None:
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
    def level_scores(self, values: Values, codes: Indices, count: int) -> Matrix:
        """Levels by scores: a model that knows only each sample's level of a factor with `count` levels."""

    def calibration(self, held_out: Predictions, repeats: int) -> State:
        """What to learn from one vector's held-out scores, in which each sample occurs `repeats` times."""
        return {}

    def calibrated(self, scores: Matrix, calibration: State) -> Matrix:
        """An empty calibration leaves the scores as they are."""
        return scores

    @abstractmethod
    def truth_columns(self, values: Values) -> Table: ...

    @abstractmethod
    def predicted_columns(self, scores: Matrix) -> Table:
        """From calibrated scores, with samples in rows."""

    # Measuring

    @property
    def lead(self) -> Measure:
        return self.measures[0]

    def measure(self, name: str) -> Measure:
        return {measure.name: measure for measure in (*self.measures, *self.tuning_measures)}[name]

    def performance(self, repeats: Predictions, units: Units) -> Performance:
        """Each measure's mean over the repeats, with its interval."""
        means = [(measure, float(measure.compute(repeats).mean())) for measure in self.measures]
        return Performance(
            metrics={measure.name: mean for measure, mean in means},
            intervals={measure.name: measure.interval(mean, repeats, units) for measure, mean in means},
        )

    @abstractmethod
    def chance(self, values: Values) -> dict[str, float]:
        """What guessing scores, by the measures on which baselines are compared."""

    @abstractmethod
    def claim(self, response: str) -> tuple[str, str]:
        """What a good model does: a verb in its plain form, and the rest."""

    @abstractmethod
    def achievement(self, score: float) -> str:
        """The lead measure in plain words, to follow "the model"."""
