"""The parameters of a lasso or elastic net, whatever its loss."""

from collections.abc import Sequence

from pydantic import Field

from widefold import Matrix, Vector
from widefold_plugins.solvers.losses import Loss
from widefold_plugins.solvers.penalized import SHARES, ElasticNet
from widefold_plugins.solvers.penalty_path import PenaltyPath

# Shares of the penalty by which the optimality conditions may be missed.
WHEN_TUNED, WHEN_STATED = 1e-3, 1e-5


class ElasticNetPath(PenaltyPath):
    l1_ratio: float = Field(1, ge=0.01, le=1)
    """1 is the lasso; less is the elastic net, with the rest of the penalty on squared weights."""
    penalty: float | None = Field(None, gt=0)
    """glmnet's lambda, beside the mean loss."""
    relative_penalty: float | None = Field(None, ge=1e-4, le=1)
    """The penalty as a share of the least that keeps no feature. By default it is tuned."""
    least_relative_penalty: float = Field(0.01, ge=1e-4, lt=1)
    """Where tuning stops. It starts at 1, and takes 12 steps for each factor of ten."""

    def tuned_penalties(self) -> Sequence[float]:
        return [share for share in SHARES if share >= self.least_relative_penalty]

    def solver(self, by_feature: Matrix, loss: Loss) -> ElasticNet:
        return ElasticNet(by_feature, loss, self.l1_ratio, WHEN_STATED if self.penalty else WHEN_TUNED)

    def penalties(self, net: ElasticNet, scales: Vector | float = 1.0) -> Vector | float:
        """For a solver whose response is divided by `scales`."""
        if self.penalty:
            return self.penalty / scales
        if self.relative_penalty is None:
            raise ValueError("the penalty is left open. Fit an entry of `path()`, or use widefold.estimator.")
        return self.relative_penalty * net.largest_penalties
