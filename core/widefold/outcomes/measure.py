"""Measures of how well held-out samples were predicted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from widefold.numerics.arrays import Indices, Matrix
from widefold.samples.units import Units

Interval: TypeAlias = tuple[float, float]
Values: TypeAlias = NDArray[Any]
"""A response as its outcome encodes it: a value for each sample, or a stack of such vectors."""


@dataclass(frozen=True)
class Predictions:
    """Held-out scores for a stack of label vectors, which may be permutations or the repeats of a study."""

    truth: Values
    """Vectors by samples."""
    scores: Matrix
    """Vectors by samples by the outcome's scores, and after those any columns that `Outcome.forecast` adds.

    Axes before the vectors, such as candidates, are kept."""
    folds: Indices
    """Which fold scored each sample, for measures that may compare samples only within one."""

    def averaged(self) -> "Predictions":
        """A study's repeats as one vector, which belongs to no fold."""
        return Predictions(
            self.truth[:1], self.scores.mean(axis=0)[None], np.zeros(self.truth.shape[1], np.int64)
        )


@dataclass(frozen=True)
class Measure:
    name: str
    """Its key in summary.json."""
    title: str
    direction: Literal[1, -1]
    """1 if higher is better, and -1 if lower is."""
    compute: Callable[[Predictions], Matrix]
    """A value for each label vector."""
    interval: Callable[[float, Predictions, Units], Interval]
    """The 95% interval of `of_study`."""
    pools_repeats: bool = False
    """Whether a study's value is that of its averaged predictions, which are more like the final model's."""
    reads_scale: bool = True
    """Whether it changes when the scores are multiplied by a constant."""

    def of_study(self, repeats: Predictions) -> float:
        return float(self.compute(repeats.averaged() if self.pools_repeats else repeats).mean())


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def span(self) -> str:
        return f"{self.low:z.2f} to {self.high:z.2f}"

    def __str__(self) -> str:
        return f"{self.value:z.2f} ({self.span()})"


class Performance(BaseModel):
    """Each measure under its name. An outcome may add figures for each class, or tables of counts."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    metrics: dict[str, float | dict[str, float] | dict[str, dict[str, float]]] = {}
    intervals: dict[str, Interval | dict[str, Interval]] = {}

    def joined(self, other: "Performance") -> "Performance":
        return Performance(metrics=self.metrics | other.metrics, intervals=self.intervals | other.intervals)

    def estimate(self, name: str) -> Estimate:
        return self.estimates()[name]

    def estimates(self) -> dict[str, Estimate]:
        """Every figure that has an interval. One for each class is named as in "recall of tumor"."""
        found: dict[str, Estimate] = {}
        for name, interval in self.intervals.items():
            value: Any = self.metrics[name]
            if isinstance(interval, dict):
                found |= {
                    f"{name} of {part}": Estimate(value[part], *ends) for part, ends in interval.items()
                }
            else:
                found[name] = Estimate(value, *interval)
        return found
