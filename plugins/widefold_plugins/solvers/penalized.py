"""Elastic-net logistic regression along a falling penalty, for two or more classes.

Each Newton step is a weighted elastic net on a small working set, which scikit-learn's coordinate
descent solves. The optimality conditions over all features decide what enters the set, and when to stop.
"""

import warnings

import numpy as np

from widefold import Indices, Matrix, Vector
from widefold_plugins.classify.tuning import log_shares

MOST_ROUNDS, MOST_SWEEPS, MOST_HALVINGS = 300, 1000, 20
FEWEST_NEWCOMERS = 20
LEAST_CURVATURE = 1e-7
SLOPE_ROUNDING, OBJECTIVE_ROUNDING = 1e-7, 1e-14
# Cyclic descent draws a seed that it never uses. This keeps it off the global generator.
UNUSED_RANDOMNESS = np.random.RandomState(0)


class LogisticNet:
    def __init__(self, z: Matrix, y: Indices, l1_ratio: float) -> None:
        self.z, self.y, self.l1_ratio = z, y, l1_ratio
        self.intercepts = log_shares(y)
        self.targets = np.eye(len(self.intercepts))[y]
        # Two classes have one set of weights, and more have one each.
        self.free = [1] if len(self.intercepts) == 2 else list(range(len(self.intercepts)))
        self.columns, self.weights = np.empty(0, np.int64), np.empty((0, len(self.intercepts)))
        self.working, self.chances = z[:, :0], np.tile(np.exp(self.intercepts), (len(y), 1))
        self._update_slopes()
        self.penalty = self.largest_penalty = float(self.slopes.max()) / l1_ratio
        self.objective = np.inf
        # A step may be cut short, since convergence is judged here. catch_warnings is not safe in threads.
        warnings.filterwarnings("ignore", "Objective did not converge", module="sklearn.linear_model")

    def solve(self, penalty: float, tolerance: float) -> bool:
        """Starts from the last solution. `tolerance` is a share of the penalty. Says if it converged."""
        self.penalty, self.objective, converged = penalty, np.inf, False
        allowed = tolerance * penalty * self.l1_ratio + SLOPE_ROUNDING
        self._admit(allowed)
        self._try(self.weights, self.intercepts, 0)
        for done in range(MOST_ROUNDS):
            if self._violation() > allowed:
                self._cycle(max(0.1 * 0.7**done * tolerance, 1e-13))
                continue
            self._update_slopes()
            if converged := not self._admit(allowed):
                break
        used = self.weights.any(axis=1)
        self.columns, self.weights = self.columns[used], self.weights[used]
        self.working = self.working[:, used]
        return converged

    def _residuals(self) -> Matrix:
        return (self.targets - self.chances)[:, self.free] / len(self.y)

    def _update_slopes(self) -> None:
        self.slopes = np.abs(self._residuals().T @ self.z).max(axis=0)

    def _admit(self, allowed: float) -> bool:
        """Adds the features that most want to enter, and says if there were any."""
        wanting = self.slopes > self.penalty * self.l1_ratio + allowed
        wanting[self.columns] = False
        if not (new := np.flatnonzero(wanting)).size:
            return False
        new = new[np.argsort(-self.slopes[new], kind="stable")[: max(len(self.columns), FEWEST_NEWCOMERS)]]
        self.columns = np.concatenate([self.columns, new])
        self.weights = np.concatenate([self.weights, np.zeros((len(new), self.weights.shape[1]))])
        self.working = self.z.take(self.columns, axis=1)
        return True

    def _violation(self) -> float:
        """How far the working set is from its optimality conditions."""
        residuals, weights, l1 = self._residuals(), self.weights[:, self.free], self.penalty * self.l1_ratio
        slopes = self.working.T @ residuals - (self.penalty - l1) * weights
        missed = np.abs(slopes - l1 * np.sign(weights)) - l1 * (weights == 0)
        return float(missed.max(initial=np.abs(residuals.sum(axis=0)).max()))

    def _cycle(self, tolerance: float) -> None:
        weights, intercepts = self.weights, self.intercepts
        for code in self.free:
            proposed = self._newton_step(code, tolerance)
            for _ in range(MOST_HALVINGS):
                if self._try(*proposed, OBJECTIVE_ROUNDING):
                    break
                proposed = (proposed[0] + self.weights) / 2, (proposed[1] + self.intercepts) / 2
        # One class at a time creeps along a valley, so carry on in the same direction while that helps.
        while len(self.free) > 1:
            if not self._try(
                2 * self.weights - weights, 2 * self.intercepts - intercepts, -OBJECTIVE_ROUNDING
            ):
                break

    def _try(self, weights: Matrix, intercepts: Vector, slack: float) -> bool:
        """Moves there, unless the objective would rise by `slack` or more."""
        scores = self.working @ weights + intercepts
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        size = self.l1_ratio * np.abs(weights).sum() + (1 - self.l1_ratio) * np.vdot(weights, weights) / 2
        objective = float(self.penalty * size - np.vdot(logs, self.targets) / len(logs))
        if falls := objective < self.objective + slack:
            self.weights, self.intercepts = weights, intercepts
            self.objective, self.chances = objective, np.exp(logs)
        return falls

    def _newton_step(self, code: int, tolerance: float) -> tuple[Matrix, Vector]:
        """The weights and intercepts with one class's at the least of the loss's quadratic expansion."""
        from sklearn import config_context
        from sklearn.linear_model import enet_path

        weights, intercepts, chance = self.weights.copy(), self.intercepts.copy(), self.chances[:, code]
        curvature = np.maximum(chance * (1 - chance), LEAST_CURVATURE)
        target = self.working @ weights[:, code] + (self.targets[:, code] - chance) / curvature
        shares, root = curvature / curvature.sum(), np.sqrt(curvature)
        centre, mean = shares @ self.working, shares @ target
        if self.columns.size:
            with config_context(skip_parameter_validation=True):
                weights[:, code] = enet_path(
                    np.multiply(self.working - centre, root[:, None], order="F"),
                    (target - mean) * root,
                    l1_ratio=self.l1_ratio,
                    alphas=[self.penalty],
                    coef_init=weights[:, code].copy(),
                    precompute=False,
                    check_input=False,
                    tol=tolerance,
                    max_iter=MOST_SWEEPS,
                    random_state=UNUSED_RANDOMNESS,
                )[1][:, 0]
        intercepts[code] += mean - centre @ weights[:, code]
        return weights, intercepts
