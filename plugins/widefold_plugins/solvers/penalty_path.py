"""A penalty that is stated outright, stated relative to the data, or tuned."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from widefold import Predictor


class PenaltyPath(Predictor):
    # Each method declares these itself, since their bounds and meanings differ.
    if TYPE_CHECKING:
        penalty: float | None
        relative_penalty: float | None

    @abstractmethod
    def tuned_penalties(self) -> Sequence[float]:
        """The relative ones to try, from the largest down."""

    @model_validator(mode="after")
    def _one_penalty(self) -> Self:
        if self.penalty and self.relative_penalty:
            raise ValueError("set either penalty or relative_penalty, not both")
        return self

    def path(self) -> Sequence[Self]:
        if self.penalty or self.relative_penalty:
            return [self]
        return [self.model_copy(update={"relative_penalty": value}) for value in self.tuned_penalties()]

    def complexity(self) -> float:
        return -(self.penalty or self.relative_penalty or 0.0)
