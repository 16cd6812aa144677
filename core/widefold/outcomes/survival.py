"""A time to an event, which may be censored. Each sample's value is its time, and 1 if it had the event."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, State, Table, Vector
from widefold.numerics.factor import Factor
from widefold.numerics.hazards import RiskSets, kaplan_meier
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes.event_reading import likely_status, read_events
from widefold.outcomes.intervals import resampled
from widefold.outcomes.measure import Measure, Performance, Predictions, Values
from widefold.outcomes.one_score import OneScore
from widefold.outcomes.outcome import Expansion
from widefold.outcomes.response import ResponseColumn
from widefold.outcomes.risk import Risk
from widefold.outcomes.small_model import SmallModel, best_factors
from widefold.outcomes.survival_measures import C_INDEX, at_horizon
from widefold.samples.columns import numbers_of
from widefold.samples.units import Units
from widefold.words import counted, joined

FEWEST_EVENTS, FEW_EVENTS = 3, 10
FOLLOWED_AT_HORIZON = 0.15
# Keeps the samples in order where held-out scores give no support for any slope.
FLATTEST = 1e-3


class Survival(OneScore):
    """A predictor gives each sample its log hazard, from any origin."""

    type: Literal["survival"] = "survival"
    horizons: tuple[float, ...] = ()
    """The times at which survival is forecast."""

    noun = "a time to an event"
    dtype = np.float64
    settings = ("event", "event_value", "horizons")
    lead = C_INDEX
    shown_measures = 3
    chance_name = "constant"
    always_calibrated = True

    @classmethod
    def read(cls, column: ResponseColumn) -> tuple[Self, Values]:
        values = cls().read_alike(column)
        horizons = column.settings.horizons or _usual_horizons(values)
        first, last = values[values[:, 1] > 0, 0].min(), values[:, 0].max()
        if unsupported := [f"{horizon:g}" for horizon in horizons if not first <= horizon < last]:
            raise InputError(
                f"the horizon {listed(unsupported)} lies outside the follow-up, which runs from the first "
                f"event at {first:g} to {last:g}. Give `horizons` in the units of {column.name}."
            )
        return cls(horizons=tuple(sorted(set(horizons)))), values

    def read_alike(self, column: ResponseColumn) -> Values:
        times, events = numbers_of(column.sheet, column.samples, column.name), read_events(column)
        if (negative := column.samples[times < 0]).size:
            raise InputError(
                f"{column.sheet.source}: {column.name} is negative for {listed(negative)}. "
                "Correct it, or leave the cell empty to leave the sample out."
            )
        return _checked(times, events)

    @classmethod
    def of_array(cls, y: NDArray[Any]) -> tuple[Self, Values]:
        if y.shape[1:] != (2,) or not (np.isin(y[:, 1], (0, 1)).all() and (y[:, 0] >= 0).all()):
            raise InputError("y needs two columns: times that are not negative, and events that are 0 or 1.")
        values = _checked(y[:, 0], y[:, 1] > 0)
        return cls(horizons=_usual_horizons(values)), values

    @classmethod
    def simulated(cls, effects: Indices, random: np.random.Generator) -> tuple[Self, Values]:
        times, ends = random.exponential(np.exp(-2.0 * effects)), random.exponential(2, len(effects))
        return cls.of_array(np.column_stack([np.minimum(times, ends), times <= ends]))

    @classmethod
    def suits(cls, column: ResponseColumn) -> bool:
        if column.settings.event is None and (status := likely_status(column)):
            raise InputError(
                f"{column.name!r} looks like a follow-up time, and {status!r} like its status. "
                f"Add --event {status!r} for survival, or --response-type numeric if no time is censored."
            )
        return column.settings.event is not None

    @classmethod
    def first_settings(cls, column: ResponseColumn, groups: Names) -> list[tuple[str, dict[str, Any]]]:
        given = column.settings.model_dump(include={"event", "event_value"}, exclude_none=True)
        horizons = list(cls.read(column)[0].horizons)
        why = f"Survival is forecast at {column.name} = {joined(f'{at:g}' for at in horizons)}."
        return [
            ("", {"response_type": "survival", **given}),
            *[(why, {"horizons": horizons})] * bool(horizons),
        ]

    def column(self, values: Values) -> Factor:
        return Factor(values[:, 1].astype(np.int64), ("censored", "event"))

    def describe(self, values: Values) -> tuple[str, str]:
        events, last = int(values[:, 1].sum()), values[:, 0].max()
        return (
            "Survival",
            f"{counted(events, 'event')} and {len(values) - events:,} censored, at times up to {last:.4g}",
        )

    def notes(self, values: Values) -> list[str]:
        return (
            [f"There are fewer than {FEW_EVENTS} events, so results are rough."]
            if values[:, 1].sum() < FEW_EVENTS
            else []
        )

    def strata(self, values: Values) -> Factor:
        """Where most have the event, any fold has some."""
        return (
            self.column(values)
            if values[:, 1].mean() < 0.5
            else Factor(np.zeros(len(values), np.int64), ("all",))
        )

    def most_folds(self, values: Values) -> int:
        return int(values[:, 1].sum())

    def completed(self, stack: Values) -> Values:
        stack = stack.copy()
        stack[~stack[..., 1].any(axis=1), 0, 1] = 1
        return stack

    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        """The martingale residual, which is higher for an earlier event."""
        return Variable.covariate(name, self.numbers(values[None], None)[0])

    def empty_scores(self, stack: Values) -> Matrix:
        return np.zeros((len(stack), 1))

    def expansion(self, stack: Values) -> Expansion:
        """Of Cox's partial likelihood. The expected events bound its curvature from above."""
        sets = RiskSets(stack[..., 0], stack[..., 1] > 0)

        def expand(scores: Matrix) -> tuple[Matrix, Matrix]:
            expected = sets.expected_events(scores[..., 0])[..., None]
            return stack[..., 1:] - expected, expected

        return expand

    def calibration(self, held_out: Predictions, repeats: int, rescale: bool, holds_prior: bool) -> State:
        """A slope, and the baseline hazard of the scores with that slope."""
        truth, scores, slope = held_out.truth, held_out.scores, 1.0
        if rescale and scores.std():
            fitted = best_factors(
                self.expansion(truth), np.zeros_like(scores), scores - scores.mean(), steps=20
            )
            slope = max(fitted[0], FLATTEST / scores.std())
        sets = RiskSets(truth[..., 0], truth[..., 1] > 0)
        return {
            "slope": np.array(slope),
            "hazard": sets.baseline_hazard(slope * scores[0, :, 0], np.array(self.horizons)),
        }

    def forecast(self, scores: Matrix, calibration: State) -> Matrix:
        risks = scores * calibration["slope"]
        return np.concatenate([risks, np.exp(-calibration["hazard"] * np.exp(risks.clip(None, 50)))], axis=-1)

    def truth_columns(self, values: Values) -> Table:
        return {"time": values[:, 0], "event": values[:, 1].astype(np.int64)}

    def predicted_columns(self, forecast: Matrix) -> Table:
        return dict(zip(["risk", *(f"survival_{at:g}" for at in self.horizons)], forecast.T, strict=True))

    @property
    def measures(self) -> tuple[Measure, ...]:
        """The middle horizon's come first, to be shown."""
        columns = sorted(range(len(self.horizons)), key=lambda at: at != len(self.horizons) // 2)
        return C_INDEX, *(measure for at in columns for measure in at_horizon(self.horizons[at], 1 + at))

    def orderings(self, values: Values, forecast: Matrix) -> list[tuple[Vector, Mask, Vector]]:
        return [(values[:, 0], values[:, 1] > 0, forecast[:, 0])]

    def external(self, cohort: Predictions, units: Units) -> Performance:
        """Without the horizons that lie outside this cohort's follow-up."""
        values, forecast = cohort.truth[0], cohort.scores[0]
        kept = self._followed(values)
        followed = self.model_copy(update={"horizons": tuple(self.horizons[at] for at in kept)})
        cohort = replace(cohort, scores=cohort.scores[..., [0, *(1 + at for at in kept)]])

        def figures(rows: Indices) -> dict[str, float]:
            found = {"calibration_slope": np.nan}
            if np.ptp(risks := forecast[rows, :1]) and values[rows, 1].any():
                found["calibration_slope"] = SmallModel.of(
                    self, values[None, rows], risks[None]
                ).slopes.item()
            for risk in self.risks(values, forecast):
                found["calibration_intercept"] = np.log(risk.observed(rows) / risk.stated[rows].mean())
            return found

        return followed.performance(cohort, units).joined(resampled(figures, units))

    def risks(self, values: Values, forecast: Matrix) -> list[Risk]:
        """At the middle horizon."""
        if not (kept := self._followed(values)):
            return []
        horizon = self.horizons[at := kept[len(kept) // 2]]

        def observed(rows: Indices | Mask) -> float:
            return 1 - float(kaplan_meier(values[rows, 0], values[rows, 1] > 0, np.array(horizon)))

        return [Risk(f"the event by {horizon:g}", 1 - forecast[:, 1 + at], np.ones(len(values)), observed)]

    def _followed(self, values: Values) -> list[int]:
        first, last = values[values[:, 1] > 0, 0].min(), values[:, 0].max()
        return [at for at, horizon in enumerate(self.horizons) if first <= horizon < last]

    def formula_in_words(self) -> str:
        return "the log hazard"

    def claim(self, response: str) -> tuple[str, str]:
        return "predict", "who has the event sooner"

    def achievement(self, score: float) -> str:
        return f"put {score:.0%} of pairs in the right order"


def _checked(times: Vector, events: Mask) -> Values:
    if events.sum() < FEWEST_EVENTS or times.min() == times.max():
        raise InputError(
            f"there are {counted(int(events.sum()), 'event')} and {counted(len(set(times)), 'time')}. "
            f"Survival needs at least {FEWEST_EVENTS} events, and times that differ. Check the two columns."
        )
    return np.column_stack([times, events]).astype(np.float64)


def _usual_horizons(values: Values) -> tuple[float, ...]:
    """The quartiles of the events, as round numbers, while enough samples are still followed."""
    times, of_events = values[:, 0], values[values[:, 1] > 0, 0]
    quartiles = np.quantile(of_events, [0.25, 0.5, 0.75]).clip(
        None, np.quantile(times, 1 - FOLLOWED_AT_HORIZON)
    )
    rounded = {float(f"{time:.2g}") for time in quartiles}
    return tuple(sorted(time for time in rounded if time > 0 and of_events.min() <= time < times.max()))
