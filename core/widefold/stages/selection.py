"""The stages that rank features and cut the ranking."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from widefold import _core
from widefold.data.data import Data
from widefold.errors import InputError
from widefold.numerics.arrays import Indices, Mask, Matrix, Vector
from widefold.outcomes.labels import Labels
from widefold.stages.method import Method
from widefold.stages.stage import Stage

Scorer: TypeAlias = Callable[[Labels], Matrix]
"""Gives a row of feature scores for each vector of a stack of labels."""


class Screen(Method):
    """Scores every feature; larger is better. A screen defines `score`, or for speed `prepare`.

    Constant features may get any score, even NaN: the engine ranks them last.
    """

    stage = Stage("screen", 20, "Features were ranked by")
    responses: ClassVar[tuple[str, ...]] = ("classes",)

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if "name" in vars(cls) and cls.score is Screen.score and cls.prepare is Screen.prepare:
            raise TypeError(f"{cls.name} must define `score` or `prepare`")

    def score(self, data: Data) -> Vector:
        """One score for each feature, from `data.x` and `data.y`."""
        if (given := data.response.outcome.type) not in self.responses:
            raise InputError(f'{self.name} takes a response of type "{self.responses[0]}", not "{given}".')
        return self.prepare(data.showing())(data.response)[0]

    def prepare(self, data: Data) -> Scorer:
        """Do the work that needs no labels, once for all the permutations of a training set."""
        return lambda labels: np.stack([self.score(data.with_labels(one)) for one in labels])

    @property
    def stacks(self) -> bool:
        """Whether a stack of label vectors costs far less than scoring each."""
        return type(self).prepare is not Screen.prepare


@dataclass(frozen=True, eq=False)
class Ranking:
    """A screen's scores on one training set, for a stack of label vectors."""

    scores: Matrix
    """Vectors by features."""
    usable: Mask
    """The features that vary in this training set. The others' scores mean nothing."""
    labels: Labels
    rescore: Scorer
    """The same screen on other labels."""

    @property
    def sample_count(self) -> int:
        return int(self.labels.values.shape[1])

    @property
    def usable_count(self) -> int:
        return int(np.count_nonzero(self.usable))

    def top(self, count: int) -> Indices:
        """For each vector, the best usable features in order. Ties go to the earlier feature."""
        return _core.top_features(self.scores, self.usable, min(count, self.usable_count))


class SizeRule(Method):
    """Decides how many of a ranking's top features to keep."""

    stage = Stage("size", 30, "The ranking was cut by", needs="screen")

    @abstractmethod
    def sizes(self, ranking: Ranking) -> Indices | int:
        """A size for each label vector, or one for all. The engine caps it at the usable features."""

    def fixed_size(self, sample_count: int) -> int | None:
        """The size, if it is known without looking at the ranking."""
        return None

    def size_notes(self, ranking: Ranking, size: int) -> list[str]:
        """Warnings for the user about the final size."""
        return []
