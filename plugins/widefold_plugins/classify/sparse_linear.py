"""What the linear classifiers that choose their own features share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from widefold import Data, Indices, Matrix, State, Vector
from widefold_plugins.classify.tuning import Measure, SelfTuning, noted
from widefold_plugins.solvers.scaling import scaled


@dataclass(frozen=True)
class SparseRule:
    """Class scores that are linear in a few scaled features."""

    scaling: State
    """For all the features."""
    columns: Indices
    weights: Matrix
    """Columns by classes."""
    intercepts: Vector
    converged: bool = True

    def state(self) -> State:
        """With the columns in order of their largest weight."""
        order = np.argsort(-np.abs(self.weights).max(axis=1), kind="stable")
        columns = self.columns[order]
        return {
            **{name: values[columns] for name, values in self.scaling.items()},
            "columns": columns,
            "weights": self.weights[order],
            "intercepts": self.intercepts,
        }

    def scores(self, x: Matrix) -> Matrix:
        scaling = {name: values[self.columns] for name, values in self.scaling.items()}
        return scaled(scaling, x.take(self.columns, axis=1)) @ self.weights + self.intercepts


class SparseLinear(SelfTuning):
    setting: ClassVar[str]
    """The parameter that sets the sparsity. If it is None, it is tuned."""
    measure: ClassVar[Measure]
    patience: ClassVar[float] = np.inf

    @abstractmethod
    def candidates(self, data: Data) -> Sequence[float]:
        """The values of the setting to try, sparsest first."""

    @abstractmethod
    def path(self, x: Matrix, y: Indices, values: Sequence[float]) -> Iterator[SparseRule]:
        """The rule at each value."""

    def final(self, data: Data, value: float) -> SparseRule:
        return next(self.path(data.x, data.y, [value]))

    def fit(self, data: Data) -> State:
        def held_out_scores(train: Indices, held_out: Indices) -> Iterator[Matrix]:
            x = data.x[held_out]
            return (rule.scores(x) for rule in self.path(data.x[train], data.y[train], values))

        value, notes = getattr(self, self.setting), []
        if value is None:
            values, tuning = self.candidates(data), self.tuning(data.response, self.measure)
            value, notes = values[tuning.best_of_folds(held_out_scores, self.patience)], tuning.notes()
        rule = self.final(data, value)
        if not rule.columns.size:
            notes.append("no feature is selected, so every sample gets the same prediction.")
        return {**rule.state(), **noted(notes, rule.converged), self.setting: np.array(value)}

    def apply(self, state: State, data: Data) -> Matrix:
        return scaled(state, data.x.take(state["columns"], axis=1)) @ state["weights"] + state["intercepts"]

    def chosen(self, state: State) -> Indices:
        return state["columns"]

    def describe(self, state: State) -> dict[str, Any]:
        return {self.setting: state[self.setting].item(), "features": len(state["columns"])}
