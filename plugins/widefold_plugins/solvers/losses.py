"""What the penalized solver minimises, apart from its penalty."""

from typing import Protocol

import numpy as np

from widefold import Indices, Labels, Mask, Matrix


class Loss(Protocol):
    """A mean over the samples. Arrays are vectors by outputs by samples."""

    def intercepts(self) -> Matrix:
        """Vectors by outputs: the best without any feature."""

    def expansion(self, predictors: Matrix, vectors: Indices) -> tuple[Matrix, Matrix, Matrix]:
        """The residuals, and w and u such that a sample's Hessian is diag(w) - uu'. u may have no outputs."""


class LogisticLoss:
    """Two classes have one output, the log odds, and more have one each."""

    def __init__(self, one_hot: Mask) -> None:
        self.binary = one_hot.shape[1] == 2
        self.targets = (one_hot[:, 1:] if self.binary else one_hot).astype(float)

    def intercepts(self) -> Matrix:
        shares = self.targets.mean(axis=2)
        return np.log(shares / (1 - shares) if self.binary else shares)

    def expansion(self, predictors: Matrix, vectors: Indices) -> tuple[Matrix, Matrix, Matrix]:
        if self.binary:
            chances = (1 + np.tanh(predictors / 2)) / 2
            return self.targets[vectors] - chances, chances * (1 - chances), np.empty((len(vectors), 0, 0))
        odds = np.exp(predictors - predictors.max(axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        return self.targets[vectors] - chances, chances, chances

    def by_class(self, values: Matrix) -> Matrix:
        """Weights or intercepts with the outputs on their first axis, as the classes' own."""
        return np.concatenate([np.zeros_like(values), values]) if self.binary else values


class OutcomeLoss:
    """The outcome's own likelihood, where it takes one score: least squares, or Cox's. Offsets are kept."""

    def __init__(self, labels: Labels) -> None:
        self.empty = labels.outcome.empty_scores(labels.values)
        self._expand = labels.outcome.expansion(labels.values)
        shape = (*labels.values.shape[:2], 1)
        self._start = (
            np.broadcast_to(self.empty[:, None], shape) if labels.offsets is None else labels.offsets
        )
        residuals, curvatures = self._expand(self._start)
        self.residuals, self.curvatures = residuals[..., 0], curvatures[..., 0].mean(axis=1)
        """At the start: vectors by samples, and the mean for each vector."""
        spread = np.sqrt(np.square(self.residuals).mean(axis=1) / self.curvatures)
        self.scales = np.where(labels.outcome.has_units & (spread > 0), spread, 1)
        """The solver's scores are in these units, so that its tolerances suit any response."""

    def intercepts(self) -> Matrix:
        return np.zeros_like(self.empty)

    def expansion(self, predictors: Matrix, vectors: Indices) -> tuple[Matrix, Matrix, Matrix]:
        scores, scales = self._start.copy(), self.scales[vectors, None, None]
        scores[vectors] += scales * predictors.mT
        residuals, curvatures = (np.ascontiguousarray(part[vectors].mT) for part in self._expand(scores))
        return residuals / scales, curvatures, np.empty((len(vectors), 0, 0))
