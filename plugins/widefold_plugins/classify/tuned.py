"""What the classifiers share that leave a setting for the engine's inner folds to choose."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, Self, TypeAlias, TypeVar

import numpy as np

from widefold import (
    Classifier,
    Data,
    Fold,
    Indices,
    Labels,
    PathFitter,
    PathScorer,
    State,
    Vector,
    applied,
    each_signature,
)

Value = TypeVar("Value")
StateFitter: TypeAlias = Callable[[Labels, Sequence[Any]], Iterable[Sequence[State]]]
"""Gives, for each of some settings of the path, the state of each label vector."""


class Tuned(Classifier):
    version = 2
    retired: ClassVar = {"folds": "The run's inner folds tune it: set `folds` under [validate]."}
    criterion: ClassVar[Literal["accuracy", "log_loss"]]

    balanced: bool = True
    """Treat the classes as equally likely. If false, their shares in training are the prior."""

    @classmethod
    def upgraded(cls, version: int, parameters: dict[str, Any], state: State) -> tuple[dict[str, Any], State]:
        """Version 1 tuned itself on folds of its own, and kept its warnings as text."""
        converged = not any("converge" in note for note in state.pop("notes", ()))
        parameters.pop("folds")
        return parameters, {"converged": np.array(converged)} | state

    @property
    def holds_prior(self) -> bool:
        return not self.balanced

    def tuned_by(self) -> str:
        return f"balanced_{self.criterion}" if self.balanced else self.criterion

    def trying(self, parameter: str, values: Iterable[float]) -> list[Self]:
        """The method at each value, or as it is if the workflow sets the parameter."""
        if getattr(self, parameter) is not None:
            return [self]
        return [self.model_copy(update={parameter: value}) for value in values]

    def log_prior(self, y: Indices) -> Vector:
        """What to add to scores that treat the classes as equally likely."""
        return np.zeros(y.max() + 1) if self.balanced else _log_shares(y)

    def prior_shift(self, y: Indices) -> Vector:
        """What to add to the scores of a logistic model, which hold the shares in training."""
        return self.log_prior(y) - _log_shares(y)

    def notes(self, state: State) -> list[str]:
        return [] if state["converged"].all() else ["the solver did not converge. Try a larger penalty."]


class Selecting(Tuned):
    """It chooses its own features, which its state lists under "columns"."""

    @abstractmethod
    def fitter(self, train: Data) -> StateFitter:
        """Does the work that needs no labels. Folds and the final fit both get their states from it."""

    def fit(self, data: Data) -> State:
        ((state,),) = self.fitter(data)(data.response, [self])
        return state

    def prepare(self, fold: Fold) -> PathScorer:
        def on(part: Fold) -> PathFitter:
            fitter = self.fitter(part.train)
            return lambda labels, settings: (
                applied(self, states, part, labels) for states in fitter(labels, settings)
            )

        return each_signature(fold, on)

    def chosen(self, state: State) -> Indices:
        return state["columns"]


def settled(value: Value | None) -> Value:
    """A parameter that the path fills in."""
    if value is None:
        raise ValueError(
            "a setting is left open. Fit an entry of `path()`, or tune it with widefold.estimator."
        )
    return value


def sample_weights(y: Indices, balanced: bool) -> Vector:
    """They sum to one."""
    weights = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
    return weights / weights.sum()


def _log_shares(y: Indices) -> Vector:
    return np.log(np.bincount(y) / len(y))
