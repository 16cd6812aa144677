"""A response that names each sample's class. Its values are codes into the classes."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from widefold.errors import InputError, listed
from widefold.numerics.arrays import Indices, Matrix, Names, State, Table, as_names
from widefold.numerics.factor import Factor
from widefold.numerics.variables import Coding, Variable
from widefold.outcomes import class_measures
from widefold.outcomes.class_measures import (
    ACCURACY,
    AUC,
    BALANCED_ACCURACY,
    BALANCED_LOG_LOSS,
    BRIER,
    LOG_LOSS,
)
from widefold.outcomes.intervals import wilson
from widefold.outcomes.measure import Performance, Predictions, Values
from widefold.outcomes.outcome import Outcome, ResponseColumn
from widefold.samples.columns import factor_of, require_value
from widefold.samples.units import Units
from widefold.words import tallied

REST = "rest"
SMALL_CLASS = 5


class Classes(Outcome):
    """A predictor scores each class. Probabilities treat the classes as equally likely beforehand."""

    type: Literal["classes"] = "classes"
    names: tuple[str, ...]
    singled_out: str | None = None
    """The class that `one_vs_rest` sets against the others."""

    noun = "classes"
    dtype = np.int64
    measures = (BALANCED_ACCURACY, ACCURACY, AUC, LOG_LOSS, BRIER)
    shown_measures = 3
    tuning_measures = (BALANCED_LOG_LOSS,)
    chance_name = "majority"

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(names=tuple(map(str, range(count))))

    @classmethod
    def read(cls, column: ResponseColumn) -> tuple[Self, Values]:
        sheet, name, samples = column.sheet, column.name, column.samples
        response = factor_of(sheet, samples, name)
        if (singled_out := column.one_vs_rest) is not None:
            require_value(sheet, name, singled_out)
            rest = REST if singled_out != REST else f"not {REST}"
            response = Factor.of(level if level == singled_out else rest for level in response.names())
        if len(response.levels) < 2:
            raise InputError(
                f"{sheet.source}: every sample has {name} = {response.levels[0]!r}. Two classes are needed."
            )
        if len(response.levels) > len(samples) * 0.6 and len(samples) > 5:
            raise InputError(
                f"{sheet.source}: {name} has {len(response.levels)} classes among {len(samples)} samples. "
                'If it is a number, set response_type = "numeric" under [data].'
            )
        return cls(names=response.levels, singled_out=singled_out), response.codes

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
    def first_settings(cls, column: ResponseColumn, groups: Names) -> tuple[str, dict[str, Any]]:
        """Leaves out the classes that are too small to validate."""
        classes = factor_of(column.sheet, column.samples, column.name)
        lone = [
            name for code, name in enumerate(classes.levels) if len(set(groups[classes.codes == code])) < 2
        ]
        if not lone:
            return "", {}
        kept = [name for name in classes.levels if name not in lone]
        reason = "a class needs two samples (or groups), one to learn from and one to hold out"
        if len(kept) < 2:
            raise InputError(
                f"{column.name} cannot be validated: {reason}, and there is only one in {listed(lone)}. "
                "Merge classes, or choose another --response or --group."
            )
        return f"This leaves out {listed(lone)}, since {reason}.", {"keep": {column.name: kept}}

    @property
    def classes(self) -> tuple[str, ...]:
        return self.names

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

    def contrasts(self, stack: Values) -> Matrix:
        """Each sets one class against all the earlier ones."""
        member = (stack[:, None, :] == np.arange(self.width)[:, None]).astype(np.float64)
        current, earlier = member[:, 1:], member.cumsum(axis=1)[:, :-1]
        size, earlier_size = current.sum(axis=2, keepdims=True), earlier.sum(axis=2, keepdims=True)
        length = np.sqrt(size * earlier_size * (size + earlier_size))
        return (current * earlier_size - earlier * size) / length.clip(1)

    def slicings(self, stack: Values, counts: Sequence[int]) -> list[tuple[Indices, int]]:
        return [(stack, self.width)]

    def numbers(self, stack: Values) -> None:
        return None

    def variable(self, name: str, values: Values, coding: Coding, first: Sequence[str]) -> Variable:
        # Under one_vs_rest, effects are those of the named class.
        baseline = first or tuple(level for level in self.names if level == REST)
        return Variable.factor(name, self.column(values).names(), coding, baseline)

    @property
    def width(self) -> int:
        return len(self.names)

    def empty_scores(self, stack: Values) -> Matrix:
        """Even odds. The shares in training would count against the class of whatever was held out."""
        return np.zeros((len(stack), self.width))

    def level_scores(self, values: Values, codes: Indices, count: int) -> Matrix:
        """The share of each class's samples that the level has."""
        counts = np.zeros((count, self.width))
        np.add.at(counts, (codes, values), 1)
        return counts / counts.sum(axis=0)

    def calibration(self, held_out: Predictions, repeats: int) -> State:
        """One factor, which never changes the predicted class."""
        return {
            "slope": np.array(
                class_measures.calibration_slope(held_out.scores[0], held_out.truth[0], repeats)
            )
        }

    def calibrated(self, scores: Matrix, calibration: State) -> Matrix:
        return scores * calibration.get("slope", 1.0)

    def truth_columns(self, values: Values) -> Table:
        return {"truth": self.column(values).names()}

    def predicted_columns(self, scores: Matrix) -> Table:
        chances = zip(self.names, class_measures.probabilities(scores).T, strict=True)
        predicted = as_names(self.names)[scores.argmax(axis=1)]
        return {"predicted": predicted, **{f"p_{name}": chance for name, chance in chances}}

    def performance(self, repeats: Predictions, units: Units) -> Performance:
        """With each class's recall, and the confusion matrix as mean counts over the repeats."""
        counts = np.zeros((self.width, self.width))
        np.add.at(counts, (repeats.truth, repeats.scores.argmax(axis=-1)), 1)
        recall = dict(zip(self.names, (counts.diagonal() / counts.sum(axis=1)).tolist(), strict=True))
        sizes = dict(zip(self.names, class_measures.class_sizes(repeats, units), strict=True))
        confusion = {
            name: dict(zip(self.names, row.tolist(), strict=True))
            for name, row in zip(self.names, counts / len(repeats.truth), strict=True)
        }
        overall = super().performance(repeats, units)
        return Performance(
            metrics=overall.metrics | {"recall": recall, "confusion": confusion},
            intervals=overall.intervals
            | {"recall": {name: wilson(recall[name], sizes[name]) for name in recall}},
        )

    def chance(self, values: Values) -> dict[str, float]:
        return {
            ACCURACY.name: float(np.bincount(values).max() / len(values)),
            BALANCED_ACCURACY.name: 1 / self.width,
        }

    def claim(self, response: str) -> tuple[str, str]:
        if self.singled_out:
            return "tell", f"“{self.singled_out}” from the other samples"
        if self.width == 2:
            return "tell", f"“{self.names[1]}” from “{self.names[0]}”"
        # One class that stands apart is enough to beat guessing, so this claims no more.
        return "tell", f"the {self.width} classes of “{response}” apart better than chance"

    def achievement(self, score: float) -> str:
        return f"recognized {score:.0%} of each class on average"
