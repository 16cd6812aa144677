from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Data, Indices, Matrix, State
from widefold_plugins.classify.tuning import SelfTuning, Tuning, noted, sample_weights
from widefold_plugins.solvers.gaussian import expansion_values, gaussian
from widefold_plugins.solvers.kernel_logistic.feature_search import Selected, forward_steps
from widefold_plugins.solvers.kernel_logistic.fit import Fit
from widefold_plugins.solvers.kernel_logistic.pair_table import PairTable
from widefold_plugins.solvers.kernel_logistic.sample_search import import_steps
from widefold_plugins.solvers.scaling import fit_scaling, scaled

# As (gamma, ridge).
NEARLY_LINEAR, CURVED = (0.03, 0.3), (0.3, 1.0)
AUTHORS_GAMMAS, AUTHORS_RIDGES = 2.0 ** np.arange(-6, 7, 3), 2.0 ** np.arange(10, -11, -2)
PATIENCE = 4
REDUCED_OBJECTIVE = 1.01
"""Samples are kept until the objective is within this factor of the one with all of them."""


class Fivm(SelfTuning):
    """The feature import vector machine: a short list of features and a curved rule.

    It adds features one at a time to a kernel logistic regression, each time the one that lowers the
    penalized loss most. Use it for a small signature with probabilities; it is not always the most
    accurate classifier. It misses features that matter only together, with no effect alone. Judge the
    list by its stability in features.csv.
    """

    name = "classify.fivm"
    citation = "Ghosh and Wang (2015), Statistical Analysis and Data Mining 8:49"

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
    """The kernel is exp(-gamma * squared distance), on standardized features. By default it is chosen."""
    ridge: float | None = Field(None, ge=1e-6, le=1e6)
    """The penalty, beside the summed log loss. By default it is chosen."""
    reduce_samples: bool = False
    """Also keep only the few training samples that the rule needs."""
    memory_mb: int = Field(600, ge=0)
    """The most that each job keeps of the features' kernels. Less is slower, with the same result."""

    @model_validator(mode="after")
    def _one_way_to_stop(self) -> Self:
        if self.size and self.stop != "cross-validation":
            raise ValueError("size fixes the number of features, so leave out either size or stop")
        return self

    def fit(self, data: Data) -> State:
        scaling = fit_scaling(data.x)
        z = scaled(scaling, data.x)
        step, notes = self._choose(z, data)
        columns = np.array(step.columns, np.int64)
        support, fit = z[:, columns], step.fit
        if self.reduce_samples:
            kept, fit = _fewest_samples(support, data.y, step)
            support = support[kept]
        if self.size and len(columns) < self.size:
            notes.append(f"size is {self.size}, but only {len(columns)} features vary, so all are used.")
        return {
            **{name: values[columns] for name, values in scaling.items()},
            **noted(notes, fit.converged),
            "columns": columns,
            "support": support,
            "gamma": np.array(step.gamma),
            "ridge": np.array(step.ridge),
            "objective": np.array(fit.objective),
            "coefficients": fit.coefficients,
            "intercepts": fit.intercepts + self.prior_shift(data.y),
        }

    def apply(self, state: State, data: Data) -> Matrix:
        return expansion_values(state, data.x.take(state["columns"], axis=1))

    def chosen(self, state: State) -> Indices:
        return state["columns"]

    def describe(self, state: State) -> dict[str, Any]:
        facts = {name: float(state[name]) for name in ("gamma", "ridge", "objective")}
        return facts | {"features": len(state["columns"]), "samples_kept": len(state["support"])}

    def _choose(self, z: Matrix, data: Data) -> tuple[Selected, list[str]]:
        if self.stop == "accuracy":
            return self._by_training_accuracy(z, data.y), []
        presets = list(dict.fromkeys((self.gamma or g, self.ridge or r) for g, r in (NEARLY_LINEAR, CURVED)))
        if self.stop == "cross-validation" and (self.size is None or len(presets) > 1):
            tuning = self.tuning(data.response, "log loss")
            # Each preset offers a step only if it beats those before it.
            offers = [self._cross_validated(z, data.y, *preset, tuning) for preset in presets]
            return [step for step in offers if step][-1], tuning.notes()
        gamma, ridge = presets[-1]
        steps = self._steps(PairTable(z, gamma, self.memory_mb), data.y, ridge)
        if self.size:
            return list(steps)[-1], []
        return _last_to_help(steps, lambda old, new: 1 - new.objective / old.objective, self.least_change), []

    def _steps(self, table: PairTable, y: Indices, ridge: float) -> Iterator[Selected]:
        searches = forward_steps(table, y, ridge, [np.arange(len(y))])
        return (step for (step,) in islice(searches, self.size or self.most_features))

    def _cross_validated(
        self, z: Matrix, y: Indices, gamma: float, ridge: float, tuning: Tuning
    ) -> Selected | None:
        training_sets = [np.arange(len(y)), *(train for train, _ in tuning.folds)]
        searches = forward_steps(PairTable(z, gamma, self.memory_mb), y, ridge, training_sets)
        path = islice(searches, self.size or self.most_features)
        shifts, on_all_samples = [self.prior_shift(y[train]) for train, _ in tuning.folds], []

        def held_out_scores(steps: list[Selected]) -> list[Matrix]:
            on_all_samples.append(steps[0])
            folds = zip(steps[1:], tuning.folds, shifts, strict=True)
            return [step.scores[held_out] + shift for step, (_, held_out), shift in folds]

        best = tuning.best(map(held_out_scores, deque(path, 1) if self.size else path), PATIENCE)
        return None if best is None else on_all_samples[best]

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
