from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Indices, Labels, Matrix, State
from widefold_plugins.classify.tuned import Selecting, StateFitter, sample_weights, settled
from widefold_plugins.solvers.gaussian import expansion_values, gaussian
from widefold_plugins.solvers.kernel_logistic.feature_search import Selected, forward_steps
from widefold_plugins.solvers.kernel_logistic.fit import Fit
from widefold_plugins.solvers.kernel_logistic.pair_table import PairTable
from widefold_plugins.solvers.kernel_logistic.sample_search import import_steps
from widefold_plugins.solvers.scaling import fit_scaling, scaled

# As (gamma, ridge).
NEARLY_LINEAR, CURVED = (0.03, 0.3), (0.3, 1.0)
AUTHORS_GAMMAS, AUTHORS_RIDGES = 2.0 ** np.arange(-6, 7, 3), 2.0 ** np.arange(10, -11, -2)
REDUCED_OBJECTIVE = 1.01
"""Samples are kept until the objective is within this factor of the one with all of them."""


class Fivm(Selecting):
    """The feature import vector machine: a short list of features and a curved rule.

    It adds features one at a time to a kernel logistic regression, each time the one that lowers the
    penalized loss most. Use it for a small signature with probabilities; it is not always the most
    accurate classifier. It misses features that matter only together, with no effect alone. Judge the
    list by its stability in features.csv.
    """

    name = "classify.fivm"
    title = "the feature import vector machine"
    citation = "Ghosh and Wang (2015), Statistical Analysis and Data Mining 8:49"
    criterion = "log_loss"

    calibrate: bool = False
    """Rescale the model's own probabilities by how well they predicted held-out samples."""
    stop: Literal["cross-validation", "accuracy", "objective"] = "cross-validation"
    """What ends the list: held-out log loss; the authors' rule on training accuracy, which overfits; or a
    small fall of the objective, which is quick."""
    size: int | None = Field(None, ge=1, le=1000)
    """Take exactly this many features, instead of a stopping rule."""
    most_features: int = Field(20, ge=1, le=1000)
    """The longest list that a stopping rule considers."""
    least_change: float = Field(0.05, gt=0, lt=1)
    """For "accuracy" and "objective": stop at a feature that changes the measure by less than this share."""
    gamma: float | None = Field(None, gt=0, le=1e6)
    """The kernel is exp(-gamma * squared distance), on standardized features. By default it is tuned."""
    ridge: float | None = Field(None, ge=1e-6, le=1e6)
    """The penalty, beside the summed log loss. By default it is tuned."""
    reduce_samples: bool = False
    """Also keep only the few training samples that the rule needs."""
    memory_mb: int = Field(600, ge=0)
    """The most that each job keeps of the features' kernels. Less is slower, with the same result."""

    @model_validator(mode="after")
    def _one_way_to_stop(self) -> Self:
        if self.size and self.stop != "cross-validation":
            raise ValueError("size fixes the number of features, so leave out either size or stop")
        return self

    def path(self) -> Sequence[Self]:
        if self.stop != "cross-validation":
            return [self]
        presets = dict.fromkeys((self.gamma or g, self.ridge or r) for g, r in (NEARLY_LINEAR, CURVED))
        return [
            sized.model_copy(update={"gamma": gamma, "ridge": ridge})
            for sized in self.trying("size", range(1, self.most_features + 1))
            for gamma, ridge in presets
        ]

    def fitter(self, train: Data) -> StateFitter:
        scaling = fit_scaling(train.x)
        z = scaled(scaling, train.x)

        def states(labels: Labels, settings: Sequence[Self]) -> Iterator[list[State]]:
            for selections in self._selections(z, labels.values, settings):
                yield [
                    self._state(scaling, z, y, selected)
                    for y, selected in zip(labels.values, selections, strict=True)
                ]

        return states

    def apply(self, state: State, data: Data) -> Matrix:
        return expansion_values(state, data.x.take(state["columns"], axis=1))

    def notes(self, state: State) -> list[str]:
        used = len(state["columns"])
        short = (
            [f"size is {self.size}, but only {used} features vary, so all are used."]
            if used < (self.size or 0)
            else []
        )
        return short + super().notes(state)

    def describe(self, state: State) -> dict[str, Any]:
        facts = {name: float(state[name]) for name in ("gamma", "ridge", "objective")}
        return facts | {"features": len(state["columns"]), "samples_kept": len(state["support"])}

    def _state(self, scaling: State, z: Matrix, y: Indices, selected: Selected) -> State:
        columns = np.array(selected.columns, np.int64)
        support, fit = z[:, columns], selected.fit
        if self.reduce_samples:
            kept, fit = _fewest_samples(support, y, selected)
            support = support[kept]
        return {
            **{name: values[columns] for name, values in scaling.items()},
            "converged": np.array(fit.converged),
            "columns": columns,
            "support": support,
            "gamma": np.array(selected.gamma),
            "ridge": np.array(selected.ridge),
            "objective": np.array(fit.objective),
            "coefficients": fit.coefficients,
            "intercepts": fit.intercepts + self.prior_shift(y),
        }

    def _selections(self, z: Matrix, stack: Indices, settings: Sequence[Self]) -> list[list[Selected]]:
        """Settings by label vectors."""
        if self.stop == "accuracy":
            return [[self._by_training_accuracy(z, y) for y in stack]]
        if self.stop == "objective":
            table = PairTable(z, self.gamma or CURVED[0], self.memory_mb)
            searches = (self._steps(table, y, self.ridge or CURVED[1]) for y in stack)
            return [[_last_to_help(steps, _objective_fall, self.least_change) for steps in searches]]
        wanted = [
            ((settled(setting.gamma), settled(setting.ridge)), settled(setting.size)) for setting in settings
        ]
        # Sizes rise along the path, so this keeps each preset's largest. One search serves all of them.
        by_preset = {
            (gamma, ridge): list(
                islice(forward_steps(PairTable(z, gamma, self.memory_mb), stack, ridge), size)
            )
            for (gamma, ridge), size in dict(wanted).items()
        }
        return [by_preset[preset][:size][-1] for preset, size in wanted]

    def _steps(self, table: PairTable, y: Indices, ridge: float) -> Iterator[Selected]:
        return (selected for (selected,) in islice(forward_steps(table, y[None], ridge), self.most_features))

    def _by_training_accuracy(self, z: Matrix, y: Indices) -> Selected:
        weights, shift = sample_weights(y, self.balanced), self.prior_shift(y)

        def accuracy(step: Selected) -> float:
            return round(weights @ ((step.scores + shift).argmax(axis=1) == y), 10)

        def change(old: Selected, new: Selected) -> float:
            return abs(accuracy(new) - accuracy(old)) / (accuracy(old) or 1.0)

        found = []
        for gamma in [self.gamma] if self.gamma else AUTHORS_GAMMAS:
            table = PairTable(z, gamma, self.memory_mb)
            for ridge in [self.ridge] if self.ridge else AUTHORS_RIDGES:
                found.append(_last_to_help(self._steps(table, y, ridge), change, self.least_change))
                if accuracy(found[-1]) == 1:
                    return found[-1]
        return max(found, key=accuracy)


def _objective_fall(old: Selected, new: Selected) -> float:
    return 1 - new.objective / old.objective


def _last_to_help(
    steps: Iterator[Selected], change: Callable[[Selected, Selected], float], least: float
) -> Selected:
    kept = next(steps)
    for step in steps:
        if change(kept, step) < least:
            break
        kept = step
    return kept


def _fewest_samples(z: Matrix, y: Indices, full: Selected) -> tuple[Indices, Fit]:
    for reduced in import_steps(gaussian(z, z, full.gamma), y, full.ridge):
        if reduced[1].objective <= REDUCED_OBJECTIVE * full.objective:
            break
    return reduced
