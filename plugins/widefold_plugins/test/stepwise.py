from typing import Literal

import numpy as np

from widefold import Matrix
from widefold.numerics import q_values
from widefold_plugins.solvers.calibration import Correction
from widefold_plugins.solvers.linear.evidence import Evidence, few_at_a_time
from widefold_plugins.solvers.linear.selecting import class_summary, model_classes
from widefold_plugins.solvers.linear.subsets import curves
from widefold_plugins.solvers.linear.tails import upper_tail
from widefold_plugins.test.linear import LinearTest
from widefold_plugins.test.per_feature import Decisions


class Stepwise(LinearTest):
    """Stepwise F tests, a baseline for test.rate_distortion.

    Each step adds or drops one coefficient per feature, and corrects for multiple testing across the
    features. Only the corrected forward search controls the false discovery rate; the other variants
    call several times too many, and give no q-values. The model classes are descriptive.
    """

    name = "test.stepwise"
    title = "the stepwise selection test"
    selects = True

    search: Literal["forward", "backward"] = "forward"
    """Start from no coefficient and add the strongest, or from all and drop the weakest."""
    corrected: bool = True
    """In the forward search, allow for the strongest coefficient having been picked from several."""

    def decide(self, evidence: Evidence, corrected: Correction) -> Decisions:
        statistics, p = self._partial_tests(evidence)
        p = corrected(p)
        sizes, undecided = np.zeros(p.shape[1], np.int64), np.arange(p.shape[1])
        forward = self.search == "forward"
        for step in range(len(p)) if forward else reversed(range(len(p))):
            rejected = q_values(p[step, undecided]) <= self.alpha
            sizes[undecided[rejected]] = step + 1
            undecided = undecided[rejected == forward]
        called = sizes > 0
        classes = model_classes(evidence, called, self.search, lambda _, at, found: found.of_size(sizes[at]))
        deciding = (0 if forward else (sizes - 1).clip(0)), np.arange(len(sizes))
        q = q_values(p[0]) if forward and self.corrected else None
        return Decisions(
            statistics[deciding], p[deciding], q, called, classes, class_summary(classes, called)
        )

    def _partial_tests(self, evidence: Evidence) -> tuple[Matrix, Matrix]:
        """Sizes from 1 up by features: the test of the last coefficient, against that model's residual."""
        statistics, p = np.full((2, *evidence.scores.shape), np.nan)
        for testable in evidence.testables():
            for features in few_at_a_time(testable.features):
                gains = curves(testable.gram, evidence.products(testable, features), self.search).gains
                for step, unused in enumerate(reversed(range(len(testable.kept)))):
                    variance = 1 + (gains[-1] - gains[step + 1] - unused) / (testable.dof + unused)
                    statistics[step, features] = partial = (gains[step + 1] - gains[step]).clip(0) / variance
                    candidates = unused + 1 if self.search == "forward" and self.corrected else 1
                    p[step, features] = (upper_tail(partial, 1, testable.dof + unused) * candidates).clip(
                        0, 1
                    )
        return statistics, p
