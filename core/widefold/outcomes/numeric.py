"""A response that is a number."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, Table, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes.intervals import around_mean_loss, mean_loss, resampled
from widefold.outcomes.measure import Interval, Measure, Performance, Predictions, Values
from widefold.outcomes.one_score import OneScore
from widefold.outcomes.outcome import Expansion
from widefold.outcomes.response import ResponseColumn
from widefold.samples.columns import looks_numeric, numbers_of
from widefold.samples.units import Units

MOST_NUMBERED_CLASSES = 10
SMALLEST_USUAL_CLASS = 3


def _errors(predictions: Predictions) -> Matrix:
    return predictions.scores[..., 0] - predictions.truth


def _squares_interval(repeats: Predictions, units: Units) -> Interval:
    return around_mean_loss(np.square(_errors(repeats)).mean(axis=0), units)


def _r2_interval(r2: float, repeats: Predictions, units: Units) -> Interval:
    """The errors and the variance rise and fall together, so it is their ratio that is followed."""
    squares, spread = (
        np.square(_errors(repeats)).mean(axis=0),
        np.square(repeats.truth[0] - repeats.truth.mean()),
    )
    low, high = around_mean_loss(1 + squares / (squares.mean() or 1) - spread / spread.mean(), units)
    # Where nothing is explained the two agree, yet a weak signal is not ruled out.
    least = 2 / units.effective_size()
    return 1 - (1 - r2) * max(high, 1 + least), 1 - (1 - r2) * min(low, 1 / (1 + least))


def _rmse_interval(_: float, repeats: Predictions, units: Units) -> Interval:
    low, high = _squares_interval(repeats, units)
    return low**0.5, high**0.5


R2 = Measure(
    "r2",
    "R squared",
    direction=1,
    compute=lambda predictions: (
        1 - np.square(_errors(predictions)).mean(axis=-1) / predictions.truth.var(axis=-1)
    ),
    interval=_r2_interval,
)
RMSE = Measure(
    "rmse",
    "Root mean squared error",
    direction=-1,
    compute=lambda predictions: np.sqrt(np.square(_errors(predictions)).mean(axis=-1)),
    interval=_rmse_interval,
)
MAE = mean_loss("mae", "Mean absolute error", lambda predictions: np.abs(_errors(predictions)))


class Numeric(OneScore):
    """A predictor gives each sample one score, the number that it expects."""

    type: Literal["numeric"] = "numeric"

    noun = "a number"
    dtype = np.float64
    lead = R2
    shown_measures = 3
    chance_name = "mean"
    has_units = True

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
        return cls(), y.astype(np.float64)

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
    def first_settings(cls, column: ResponseColumn, groups: Names) -> list[tuple[str, dict[str, Any]]]:
        remedy = "If it names classes, repeat init with --response-type classes."
        return [(f"{column.name!r} is taken as a number. {remedy}", {"response_type": "numeric"})]

    def read_alike(self, column: ResponseColumn) -> Values:
        return self.read(column)[1]

    def column(self, values: Values) -> Vector:
        return values

    def describe(self, values: Values) -> tuple[str, str]:
        return "Response", f"numeric, from {values.min():.4g} to {values.max():.4g}"

    def strata(self, values: Values) -> Factor:
        return Factor(np.zeros(len(values), np.int64), ("all",))

    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        return Variable.covariate(name, values)

    def empty_scores(self, stack: Values) -> Matrix:
        return stack.mean(axis=1, keepdims=True)

    def expansion(self, stack: Values) -> Expansion:
        return lambda scores: (stack[..., None] - scores, np.ones_like(scores))

    def truth_columns(self, values: Values) -> Table:
        return {"truth": values}

    def predicted_columns(self, forecast: Matrix) -> Table:
        return {"predicted": forecast[:, 0]}

    @property
    def measures(self) -> tuple[Measure, ...]:
        return R2, RMSE, MAE

    def orderings(self, values: Values, forecast: Matrix) -> list[tuple[Vector, Mask, Vector]]:
        return [(-values, np.ones(len(values), bool), forecast[:, 0])]

    def external(self, cohort: Predictions, units: Units) -> Performance:
        def figures(rows: Indices) -> dict[str, float]:
            predicted, truth = cohort.scores[0, rows, 0], cohort.truth[0, rows]
            spreads = np.cov(predicted - predicted[0], truth)
            return {
                "correlation": spreads[0, 1] / np.sqrt(spreads[0, 0] * spreads[1, 1]),
                "calibration_slope": spreads[0, 1] / spreads[0, 0],
                "calibration_intercept": (truth - predicted).mean(),
            }

        return self.performance(cohort, units).joined(resampled(figures, units))

    def formula_in_words(self) -> str:
        return "the prediction"

    def claim(self, response: str) -> tuple[str, str]:
        return "predict", f"“{response}”"

    def achievement(self, score: float) -> str:
        return f"explained {max(score, 0):.0%} of the variance"
