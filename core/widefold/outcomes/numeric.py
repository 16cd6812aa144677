"""A response that is a number."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Matrix, Names, Table, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes.intervals import around_mean_loss
from widefold.outcomes.measure import Interval, Measure, Predictions, Values
from widefold.outcomes.outcome import Outcome, ResponseColumn
from widefold.samples.columns import looks_numeric, numbers_of
from widefold.samples.units import Units

MOST_NUMBERED_CLASSES = 10
SMALLEST_USUAL_CLASS = 3


def _errors(predictions: Predictions) -> Matrix:
    return predictions.scores[..., 0] - predictions.truth


def _r2_interval(_: float, repeats: Predictions, units: Units) -> Interval:
    low, high = around_mean_loss(np.square(_errors(repeats)).mean(axis=0) / repeats.truth.var(), units)
    return 1 - high, 1 - low


R2 = Measure(
    "r2",
    "R squared",
    direction=1,
    compute=lambda predictions: (
        1 - np.square(_errors(predictions)).mean(axis=-1) / predictions.truth.var(axis=-1)
    ),
    interval=_r2_interval,
)


class Numeric(Outcome):
    """A predictor gives each sample one score, the number that it expects."""

    type: Literal["numeric"] = "numeric"

    noun = "a number"
    dtype = np.float64
    measures = (R2,)
    shown_measures = 1
    chance_name = "mean"

    @classmethod
    def read(cls, column: ResponseColumn) -> tuple[Self, Values]:
        values = numbers_of(column.sheet, column.samples, column.name)
        if values.min() == values.max():
            raise InputError(
                f"{column.sheet.source}: {column.name} is the same for every sample. "
                "Choose a response that varies."
            )
        return cls(), values

    @classmethod
    def of_array(cls, y: NDArray[Any]) -> tuple[Self, Values]:
        return cls(), y

    @classmethod
    def simulated(cls, effects: Indices, random: np.random.Generator) -> tuple[Self, Values]:
        return cls(), effects + random.normal(0, 0.2, len(effects))

    @classmethod
    def suits(cls, column: ResponseColumn) -> bool:
        """Numbers with many distinct values. A few that repeat, such as 0 and 1 or doses, are classes."""
        texts = column.sheet.column(column.name)
        if len(set(texts)) <= max(2, min(MOST_NUMBERED_CLASSES, len(texts) / SMALLEST_USUAL_CLASS)):
            return False
        return looks_numeric(texts)

    @classmethod
    def first_settings(cls, column: ResponseColumn, groups: Names) -> tuple[str, dict[str, Any]]:
        remedy = "If it names classes, repeat init with --response-type classes."
        return f"{column.name!r} is taken as a number. {remedy}", {"response_type": "numeric"}

    def column(self, values: Values) -> Vector:
        return values

    def describe(self, values: Values) -> tuple[str, str]:
        return "Response", f"numeric, from {values.min():.4g} to {values.max():.4g}"

    def strata(self, values: Values) -> Factor:
        return Factor(np.zeros(len(values), np.int64), ("all",))

    def contrasts(self, stack: Values) -> Matrix:
        # Measuring from the first sample makes a constant exactly zero.
        centred = stack - stack[:, :1]
        centred -= centred.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return (centred / np.where(lengths > 0, lengths, 1))[:, None]

    def slicings(self, stack: Values, counts: Sequence[int]) -> list[tuple[Indices, int]]:
        """Slices of about equal size. Tied values share one, so the last slices may be empty."""
        possible = [max(min(count, stack.shape[1] // 2), 2) for count in counts]
        return [(np.array([_sliced(values, count) for values in stack]), count) for count in possible]

    def numbers(self, stack: Values) -> Matrix:
        return stack

    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        return Variable.covariate(name, values)

    @property
    def width(self) -> int:
        return 1

    def empty_scores(self, stack: Values) -> Matrix:
        return stack.mean(axis=1, keepdims=True)

    def level_scores(self, values: Values, codes: Indices, count: int) -> Matrix:
        """Each level's mean, or the overall one for a level that has no sample."""
        deviations = np.bincount(codes, values - values.mean(), count)
        return (values.mean() + deviations / np.bincount(codes, minlength=count).clip(1))[:, None]

    def truth_columns(self, values: Values) -> Table:
        return {"truth": values}

    def predicted_columns(self, scores: Matrix) -> Table:
        return {"predicted": scores[:, 0]}

    def chance(self, values: Values) -> dict[str, float]:
        return {R2.name: 0.0}

    def claim(self, response: str) -> tuple[str, str]:
        return "predict", f"“{response}”"

    def achievement(self, score: float) -> str:
        return f"explained {score:.0%} of the variance"


def _sliced(values: Vector, count: int) -> Indices:
    ordered = np.sort(values)
    size, longer = divmod(len(ordered), count)
    starts, end = [], 0
    for number in range(count - 1):
        end = min(end + size + (number < longer), len(ordered))
        end = int(ordered.searchsorted(ordered[end - 1], "right"))
        if end < len(ordered) - 1:
            starts.append(ordered[end])
    # When most samples share the largest value, they still differ from the rest.
    return np.searchsorted(starts or [ordered[-1]], values, "right")
