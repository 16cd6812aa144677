"""How a classifier chooses its own setting along a path, on folds of its training samples."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from widefold import Classifier, Indices, Labels, Matrix, State, Vector

Measure = Literal["log loss", "errors"]
TIE = 1e-9
OFFSET_ROUNDS = 12

NOT_SPLIT = (
    "a class has too few independent samples to cross-validate, so the setting is the simplest that "
    "classifies the training samples best. Set it yourself, or add samples."
)
NO_SIGNAL = "no setting predicted held-out samples clearly better than guessing. The features may be noise."
NOT_CONVERGED = "the solver did not converge. Try a larger penalty."


class SelfTuning(Classifier):
    balanced: bool = True
    """Treat the classes as equally likely. If false, their shares in training are the prior."""
    folds: int = Field(5, ge=2, le=20)
    """The folds for the method's own tuning. They respect groups and batches as the engine's do."""

    def tuning(self, labels: Labels, measure: Measure) -> "Tuning":
        return Tuning(labels, self.folds, self.balanced, measure)

    def log_prior(self, y: Indices) -> Vector:
        """What to add to scores that treat the classes as equally likely."""
        return np.zeros(y.max() + 1) if self.balanced else log_shares(y)

    def prior_shift(self, y: Indices) -> Vector:
        """What to add to the scores of a logistic model, which hold the shares in training."""
        return self.log_prior(y) - log_shares(y)

    def notes(self, state: State) -> list[str]:
        return state["notes"].tolist()


def log_shares(y: Indices) -> Vector:
    return np.log(np.bincount(y) / len(y))


def sample_weights(y: Indices, balanced: bool) -> Vector:
    """They sum to one."""
    weights = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
    return weights / weights.sum()


class Tuning:
    def __init__(self, labels: Labels, fold_count: int, balanced: bool, measure: Measure) -> None:
        y, folds = labels.values[0], labels.folds(fold_count)
        self.split, self.measure = bool(folds), measure if folds else "errors"
        self.folds = folds or [(np.arange(len(y)), np.arange(len(y)))]
        self.truth = y[np.concatenate([held_out for _, held_out in self.folds])]
        self.weights = sample_weights(self.truth, balanced)
        prior = np.log(np.bincount(self.truth, self.weights))
        self.by_chance = self.of_best = self.losses(np.tile(prior, (len(y), 1)))
        self.least = np.inf

    def losses(self, scores: Matrix) -> Vector:
        """One for each held-out sample."""
        if self.measure == "errors":
            return (scores.argmax(axis=1) != self.truth).astype(float)
        return np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(scores)), self.truth]

    def offsets(self, scores: Matrix) -> Vector:
        """What to add to each class's held-out scores for the least log loss."""
        offsets, is_own = np.zeros(scores.shape[1]), self.truth[:, None] == np.arange(scores.shape[1])
        for _ in range(OFFSET_ROUNDS):
            moved = scores + offsets
            chances = np.exp(moved - np.logaddexp.reduce(moved, axis=1, keepdims=True))
            # At the optimum a class misses as much of its own samples as it takes of the others.
            missed, taken = self.weights @ (is_own * (1 - chances)), self.weights @ (~is_own * chances)
            offsets += np.log((missed + TIE) / (taken + TIE)) / 3
        return offsets

    def best(self, path: Iterable[Sequence[Matrix]], patience: float = np.inf) -> int | None:
        """The place on the path with the least loss, or None if an earlier path did as well.

        A path gives each fold's held-out scores for each setting, simplest first, and ties go to the
        simpler. It is given up once `patience` settings in a row do worse than using no feature.
        """
        found, failures = None, 0
        for place, scores in enumerate(path):
            losses = self.losses(np.concatenate(scores))
            if (loss := float(self.weights @ losses)) < self.least - TIE:
                found, self.least, self.of_best = place, loss, losses
            failures = failures + 1 if loss > self.weights @ self.by_chance + TIE else 0
            if failures >= patience:
                break
        return found

    def best_of_folds(
        self, path: Callable[[Indices, Indices], Iterable[Matrix]], patience: float = np.inf
    ) -> int:
        """`best`, where `path` gives one fold's scores from its training and held-out rows."""
        return self.best(zip(*(path(*fold) for fold in self.folds), strict=True), patience) or 0

    def notes(self) -> list[str]:
        if not self.split:
            return [NOT_SPLIT]
        # The best of many settings beats chance a little by luck, so ask for two standard errors.
        gains = self.by_chance - self.of_best
        gain = self.weights @ gains
        return [] if gain > 2 * np.linalg.norm(self.weights * (gains - gain)) + TIE else [NO_SIGNAL]


def noted(notes: Sequence[str], converged: bool = True) -> State:
    """The part of a state that `SelfTuning.notes` reads."""
    return {"notes": np.array([*notes] if converged else [*notes, NOT_CONVERGED], str)}
