from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from widefold import (
    Data,
    Fits,
    Fold,
    Indices,
    Labels,
    Matrix,
    PathFitter,
    PathScorer,
    PathScores,
    Signatures,
    State,
    Vector,
    each_signature,
)
from widefold_plugins.regress.linear import LinearRegressor
from widefold_plugins.solvers.components import Components
from widefold_plugins.solvers.losses import OutcomeLoss
from widefold_plugins.solvers.nested_ridge import regression_scores
from widefold_plugins.solvers.penalized import ElasticNet
from widefold_plugins.solvers.penalty_path import PenaltyPath
from widefold_plugins.solvers.scaling import fit_scaling, standardized

RELATIVE_PENALTIES = (10.0, 1.0, 0.1, 0.01)
TOLERANCE = 1e-4


class Ridge(LinearRegressor, PenaltyPath):
    """Least squares or Cox regression with a ridge penalty.

    It keeps every feature that it is given, standardized, and shrinks their weights. It suits many
    small effects, and correlated features; put a screen before it for a short signature. Tied times
    follow Efron's rule.
    """

    name = "regress.ridge"
    title = "ridge regression"
    citation = "Hoerl and Kennard (1970), Technometrics 12:55"

    penalty: float | None = Field(None, gt=0)
    """Times half the sum of the squared weights, beside the mean loss."""
    relative_penalty: float | None = Field(None, ge=1e-6, le=1e6)
    """The penalty in units of the loss's curvature times (1 + features / samples). By default it is
    tuned, from 10 to 0.01."""
    one_step: bool = False
    """For survival: take only the first Newton step. That ranks patients as well, and is far quicker."""

    def tuned_penalties(self) -> Sequence[float]:
        return RELATIVE_PENALTIES

    def fit(self, data: Data) -> State:
        scaling, loss, count = fit_scaling(data.x), OutcomeLoss(data.response), int(data.varying.sum())
        components = Components(standardized(scaling, Fold.holding_none_out(data)))
        coordinates, converged = self._coordinates(components, data.response, loss, count)
        penalty = self._penalties(loss, np.array([[count]]), len(data.samples))[0, 0]
        return self.rule(scaling, components.weights(coordinates)[0], loss.empty[0], penalty, converged)

    def prepare(self, fold: Fold) -> PathScorer:
        fold = standardized(fit_scaling(fold.train.x), fold)
        generally, training = each_signature(fold, self._fitter), len(fold.train.samples)

        def score(labels: Labels, signatures: Signatures, settings: Sequence[Self]) -> PathScores:
            if signatures.whole or not self._is_one_step(labels):
                return generally(labels, signatures, settings)
            loss = OutcomeLoss(labels)
            penalties = np.stack(
                [one._penalties(loss, signatures.sizes, training) for one in settings], axis=2
            )
            targets, ridges = (
                loss.residuals / loss.curvatures[:, None],
                training * penalties / loss.curvatures[:, None, None],
            )
            scores = regression_scores(*signatures.laid_out(fold), targets, ridges)
            return PathScores(scores[..., None] + loss.empty[:, None, None, None])

        return score

    def _fitter(self, fold: Fold) -> PathFitter:
        components = Components(fold)

        def fits(labels: Labels, settings: Sequence[Self]) -> Fits:
            loss = OutcomeLoss(labels)
            for setting in settings:
                coordinates, _ = setting._coordinates(components, labels, loss, len(fold.train.features))
                yield (coordinates @ components.held_out.T + loss.empty)[..., None], [None] * len(labels)

        return fits

    def _is_one_step(self, labels: Labels) -> bool:
        return self.one_step or labels.outcome.has_units

    def _penalties(self, loss: OutcomeLoss, feature_counts: Indices, sample_count: int) -> Matrix:
        """Vectors by signatures."""
        if self.penalty:
            return np.full((len(loss.curvatures), feature_counts.shape[1]), self.penalty)
        if self.relative_penalty is None:
            raise ValueError("the penalty is left open. Fit an entry of `path()`, or use widefold.estimator.")
        return self.relative_penalty * loss.curvatures[:, None] * (1 + feature_counts / sample_count)

    def _coordinates(
        self, components: Components, labels: Labels, loss: OutcomeLoss, width: int
    ) -> tuple[Matrix, bool]:
        """Each vector's weights on the principal components, and whether they converged."""
        count = len(components.scores)
        penalties: Vector = self._penalties(loss, np.array([[width]]), count)[:, 0]
        if self._is_one_step(labels):
            curvatures = loss.curvatures[:, None] * components.variances + count * penalties[:, None]
            return loss.residuals @ components.scores / curvatures, True
        net = ElasticNet(np.ascontiguousarray(components.scores.T), loss, l1_ratio=0, tolerance=TOLERANCE)
        net.solve(penalties)
        return net.weights[:, 0], bool(net.converged.all())
