"""A response that names each sample's class. Its values are codes into the classes."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Mask, Matrix, Names, State, Table, Vector, as_names
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes import class_measures, diagnosis
from widefold.outcomes.class_reading import REST, class_named, class_settings, read_classes, stated_shares
from widefold.outcomes.intervals import share_interval
from widefold.outcomes.measure import Measure, Performance, Predictions, Values
from widefold.outcomes.outcome import Expansion, Outcome
from widefold.outcomes.response import Prevalence, ResponseColumn
from widefold.outcomes.risk import Risk
from widefold.samples.units import Units
from widefold.words import tallied

SMALL_CLASS = 5
CODE = re.compile(r"[\d.]+|true|false|yes|no|.|pos(itive)?|neg(ative)?|high|low", re.IGNORECASE)
"""A class name that means nothing without the name of its column."""


class Classes(Outcome):
    """A predictor scores each class. The predicted class weighs them equally; probabilities do not."""

    type: Literal["classes"] = "classes"
    names: tuple[str, ...]
    """The reference comes first."""
    prevalence: tuple[float, ...] = ()
    """The share of each class for which probabilities are stated. If empty, the shares are equal."""
    reference: str | None = None
    singled_out: str | None = None
    """The class that `one_vs_rest` sets against the others."""
    sensitivity: float | None = None
    specificity: float | None = None
    """If one of these is wanted, a threshold decides the predicted class."""

    noun = "classes"
    dtype = np.int64
    settings = ("one_vs_rest", "reference", "prevalence", "sensitivity", "specificity")
    lead = class_measures.BALANCED_ACCURACY
    shown_measures = 3
    tuning_measures = class_measures.FOR_TUNING
    chance_name = "majority"

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(names=tuple(map(str, range(count))))

    @classmethod
    def read(cls, column: ResponseColumn) -> tuple[Self, Values]:
        sheet, name, samples, settings = column.sheet, column.name, column.samples, column.settings
        response = read_classes(column, settings.one_vs_rest)
        if len(response.levels) < 2:
            raise InputError(
                f"{sheet.source}: every sample has {name} = {response.levels[0]!r}. Two classes are needed."
            )
        if len(response.levels) > len(samples) * 0.6 and len(samples) > 5:
            raise InputError(
                f"{sheet.source}: {name} has {len(response.levels)} classes among {len(samples)} samples. "
                'If it is a number, set response_type = "numeric" under [data].'
            )
        first = [] if settings.reference is None else [class_named(settings.reference, response.levels)]
        outcome = cls(
            names=tuple(dict.fromkeys([*first, *response.levels])),
            reference=next(iter(first), None),
            singled_out=settings.one_vs_rest,
            sensitivity=settings.sensitivity,
            specificity=settings.specificity,
        )
        if outcome.has_threshold and (outcome.width > 2 or (settings.sensitivity and settings.specificity)):
            raise InputError("a threshold takes two classes, and either `sensitivity` or `specificity`.")
        codes = outcome.read_alike(column)
        shares = np.bincount(codes) / len(codes)
        if settings.prevalence is not None:
            shares = stated_shares(settings.prevalence, outcome.names, outcome.positive)
        return outcome.model_copy(update={"prevalence": tuple(shares.tolist())}), codes

    def read_alike(self, column: ResponseColumn) -> Values:
        response = read_classes(column, self.singled_out)
        return np.array([self.names.index(class_named(level, self.names)) for level in response.levels])[
            response.codes
        ]

    @classmethod
    def of_array(cls, y: NDArray[Any]) -> tuple[Self, Values]:
        """Codes follow `np.unique(y)`, as an estimator's `classes_` does."""
        from sklearn.utils.multiclass import check_classification_targets

        check_classification_targets(y)
        names, codes = np.unique(y, return_inverse=True)
        if len(names) == 1:
            raise InputError("y holds only one class. Two are needed.")
        return cls(names=tuple(map(str, names))), codes

    @classmethod
    def simulated(cls, effects: Indices, random: np.random.Generator) -> tuple[Self, Values]:
        return cls.numbered(effects.max() + 1), effects

    @classmethod
    def suits(cls, column: ResponseColumn) -> bool:
        return True

    @classmethod
    def first_settings(cls, column: ResponseColumn, groups: Names) -> list[tuple[str, dict[str, Any]]]:
        return class_settings(column, groups)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.names

    @property
    def positive(self) -> str | None:
        """Of two classes, the one that is looked for."""
        return self.singled_out or (self.names[1] if len(self.names) == 2 else None)

    @property
    def _sought(self) -> list[int]:
        """The codes of the classes that are each set against the rest."""
        return [self.names.index(self.positive)] if self.positive else list(range(self.width))

    @property
    def _towards_positive(self) -> Vector:
        return np.where(np.equal(self.names, self.positive or ""), 1.0, -1.0)

    @property
    def has_threshold(self) -> bool:
        return bool(self.sensitivity or self.specificity)

    @property
    def shares(self) -> Vector:
        return np.array(self.prevalence or [1 / self.width] * self.width)

    def column(self, values: Values) -> Factor:
        return Factor(values, self.names)

    def describe(self, values: Values) -> tuple[str, str]:
        return "Classes", tallied(self.column(values).sizes())

    def notes(self, values: Values) -> list[str]:
        small = [name for name, size in self.column(values).sizes().items() if size < SMALL_CLASS]
        note = f"Fewer than {SMALL_CLASS} samples are in {listed(small)}, so results for them are rough."
        return [note] if small else []

    def strata(self, values: Values) -> Factor:
        return self.column(values)

    def completed(self, stack: Values) -> Values:
        sizes, stack = (stack[..., None] == np.arange(self.width)).sum(axis=1), stack.copy()
        for vector, code in np.argwhere(sizes == 0):
            stack[vector, (stack[vector] == np.bincount(stack[vector]).argmax()).argmax()] = code
        return stack

    def contrasts(self, stack: Values, offsets: Matrix | None) -> Matrix:
        """Each sets one class against all the earlier ones."""
        member = (stack[:, None, :] == np.arange(self.width)[:, None]).astype(np.float64)
        current, earlier = member[:, 1:], member.cumsum(axis=1)[:, :-1]
        size, earlier_size = current.sum(axis=2, keepdims=True), earlier.sum(axis=2, keepdims=True)
        length = np.sqrt(size * earlier_size * (size + earlier_size))
        return (current * earlier_size - earlier * size) / length.clip(1)

    def slicings(
        self, stack: Values, offsets: Matrix | None, counts: Sequence[int]
    ) -> list[tuple[Indices, int]]:
        return [(stack, self.width)]

    def numbers(self, stack: Values, offsets: Matrix | None) -> None:
        return None

    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        # Under one_vs_rest, effects are those of the named class.
        baseline = first or [
            name for name in self.names if name == (REST if self.singled_out else self.reference)
        ]
        return Variable.factor(name, self.column(values).names(), coding, baseline)

    @property
    def width(self) -> int:
        return len(self.names)

    def empty_scores(self, stack: Values) -> Matrix:
        """Even odds. The shares in training would count against the class of whatever was held out."""
        return np.zeros((len(stack), self.width))

    def expansion(self, stack: Values) -> Expansion:
        """The classes weigh the same. Each score is taken alone, with the curvature that is exact for two."""
        is_true = stack[..., None] == np.arange(self.width)
        weights = class_measures.weights_for(stack, np.ones(self.width))[..., None]

        def expand(scores: Matrix) -> tuple[Matrix, Matrix]:
            chances = class_measures.probabilities(scores)
            return weights * (is_true - chances), weights * chances * (1 - chances) * self.width / (
                self.width - 1
            )

        return expand

    def centred(self, scores: Matrix) -> Matrix:
        return scores - scores @ np.full((self.width, 1), 1 / self.width)

    def calibration(self, held_out: Predictions, repeats: int, rescale: bool, holds_prior: bool) -> State:
        """One factor, the log odds of the prevalence, and any cut. Only that changes a predicted class."""
        scores, truth = held_out.scores[0], held_out.truth[0]
        held = np.bincount(truth, minlength=self.width).clip(1) if holds_prior else 1
        slope = class_measures.calibration_slope(scores, truth, repeats) if rescale else 1.0
        learned = {"slope": np.array(slope), "prior": np.log(self.shares) - slope * np.log(held)}
        if share := self.sensitivity or self.specificity:
            side = self._towards_positive * (1 if self.sensitivity else -1)
            cut = diagnosis.threshold(slope * scores[truth == side.argmax()] @ side, share, repeats)
            learned["cut"] = cut * side / 2
        return learned

    def forecast(self, scores: Matrix, calibration: State) -> Matrix:
        scores = scores * calibration.get("slope", 1.0)
        chances = class_measures.probabilities(scores + calibration.get("prior", 0.0))
        return np.concatenate([scores - calibration.get("cut", 0.0), chances], axis=-1)

    def linear_scale(self, calibration: State) -> tuple[tuple[str, ...], Matrix, Vector]:
        """The log odds of the positive class, or else scores whose softmax is the probabilities."""
        mixing = self._towards_positive[:, None] if self.positive else self.centred(np.eye(self.width))
        prior = calibration.get("prior", np.zeros(self.width))
        return () if self.positive else self.names, mixing * calibration.get("slope", 1.0), prior @ mixing

    def decision_rule(self, calibration: State) -> dict[str, float]:
        """The probability of the positive class above which it is predicted."""
        if "cut" not in calibration:
            return {}
        return {
            "threshold": class_measures.probabilities(calibration["cut"] + calibration["prior"])[
                self._sought
            ].item()
        }

    def at_prevalence(self, prevalence: Prevalence, calibration: State) -> tuple[Self, State]:
        shares = stated_shares(prevalence, self.names, self.positive)
        prior = calibration.get("prior", 0.0) + np.log(shares / self.shares)
        return self.model_copy(update={"prevalence": tuple(shares.tolist())}), calibration | {"prior": prior}

    def mix(self, scores: Matrix, calibration: State, expected: Vector) -> Vector:
        _, calibration = self.at_prevalence(dict(zip(self.names, expected, strict=True)), calibration)
        return self.forecast(scores, calibration)[:, self.width :].mean(axis=0)

    def truth_columns(self, values: Values) -> Table:
        return {"truth": self.column(values).names()}

    def predicted_columns(self, forecast: Matrix) -> Table:
        scores, chances = np.split(forecast, 2, axis=1)
        named = {f"p_{name}": chance for name, chance in zip(self.names, chances.T, strict=True)}
        return {"predicted": as_names(self.names)[scores.argmax(axis=1)], **named}

    @property
    def measures(self) -> tuple[Measure, ...]:
        lead, *others = class_measures.of_forecasts(self.shares)
        codes = {"sensitivity": self._sought[0], "specificity": 1 - self._sought[0]}
        recalls = [diagnosis.recall_of(name, code, self.width) for name, code in codes.items()]
        return lead, *recalls * self.has_threshold, *others

    def orderings(self, values: Values, forecast: Matrix) -> list[tuple[Vector, Mask, Vector]]:
        """Each class against the rest. Of two, either says all."""
        codes = range(self.width == 2, self.width)
        return [(1.0 * (values != code), values == code, forecast[:, self.width + code]) for code in codes]

    def performance(self, repeats: Predictions, units: Units) -> Performance:
        """With each class's recall, and the confusion matrix as mean counts over the repeats."""
        counts, sizes = np.zeros((self.width, self.width)), class_measures.class_sizes(repeats, units)
        np.add.at(counts, (repeats.truth, repeats.scores[..., : self.width].argmax(axis=-1)), 1)
        recall = {self.names[code]: float(counts[code, code] / counts[code].sum()) for code in sizes}
        confusion = {
            name: dict(zip(self.names, row.tolist(), strict=True))
            for name, row in zip(self.names, counts / len(repeats.truth), strict=True)
        }
        overall = super().performance(repeats, units)
        return Performance(
            metrics=overall.metrics | {"recall": recall, "confusion": confusion},
            intervals=overall.intervals
            | {
                "recall": dict(zip(recall, map(share_interval, recall.values(), sizes.values()), strict=True))
            },
        )

    def for_cohort(self, values: Values) -> Self:
        if len(set(values)) < 2:
            raise InputError(f"every sample is {self.names[values[0]]!r}, and measures take two classes.")
        shares = np.bincount(values, minlength=self.width).clip(1e-9) / len(values)
        return self.model_copy(update={"prevalence": tuple(shares.tolist())})

    def external(self, cohort: Predictions, units: Units) -> Performance:
        truth, called = cohort.truth[0], cohort.scores[0, :, : self.width].argmax(axis=1)
        found = {}
        for risk in self.risks(truth, cohort.scores[0]):
            code = self.names.index(risk.event)
            found[risk.event] = diagnosis.diagnosis(truth == code, called == code, risk, units)
        own = found[self.positive] if self.positive else diagnosis.by_class(found)
        return self.performance(cohort, units).joined(own)

    def risks(self, values: Values, forecast: Matrix) -> list[Risk]:
        weights = class_measures.weights_for(values[None], self.shares)[0]
        return [
            Risk.of_known(self.names[code], forecast[:, self.width + code], weights, values == code)
            for code in self._sought
            if code in values
        ]

    def chance(self, values: Values) -> dict[str, float]:
        return super().chance(values) | {"accuracy": float(np.bincount(values).max() / len(values))}

    def formula_in_words(self) -> str:
        return (
            f"the log odds of “{self.positive}”"
            if self.positive
            else "a class's log probability, plus a constant"
        )

    def claim(self, response: str) -> tuple[str, str]:
        if self.singled_out:
            return "tell", f"“{self.singled_out}” from the other samples"
        if self.width == 2 and all(CODE.fullmatch(name) for name in self.names):
            return (
                "tell",
                f"samples whose “{response}” is {self.names[1]} from those where it is {self.names[0]}",
            )
        if self.width == 2:
            return "tell", f"“{self.names[1]}” from “{self.names[0]}”"
        # One class that stands apart is enough to beat guessing, so this claims no more.
        return "tell", f"the {self.width} classes of “{response}” apart better than chance"

    def achievement(self, score: float) -> str:
        return f"recognized {score:.0%} of each class on average"
