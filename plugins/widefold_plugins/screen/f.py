import numpy as np

from widefold import Data, Labels, Matrix, Scorer, Screen, kernel
from widefold_plugins.moments import unit_columns
from widefold_plugins.screen.contrasts import class_contrasts

# Rounding leaves about this share of the variance unexplained when the classes explain all of it.
LEAST_UNEXPLAINED = 1e-14


class AnovaF(Screen):
    """The one-way analysis of variance F; for two classes, the squared t statistic.

    The fastest screen, and the most powerful when classes differ in their means and the noise is
    near normal. Outliers mislead it: screen.mv resists them.
    """

    name = "screen.f"

    def prepare(self, data: Data) -> Scorer:
        unit = unit_columns(data.x)

        def score(labels: Labels) -> Matrix:
            contrasts = class_contrasts(labels)
            vectors, between, n = contrasts.shape
            projections = (contrasts.reshape(-1, n) @ unit).reshape(vectors, between, -1)
            # With one contrast the scores can overwrite the projections.
            scores = projections[:, 0] if between == 1 else np.empty((vectors, unit.shape[1]))
            _f_statistics(projections, max(n - between - 1, 1) / between, scores)
            return scores

        return score


@kernel
def _f_statistics(projections: Matrix, degrees_ratio: float, scores: Matrix) -> None:
    explained = np.empty(scores.shape[1])
    for vector in range(len(scores)):
        explained[:] = 0
        for contrast in projections[vector]:
            for j in range(len(explained)):
                explained[j] += contrast[j] ** 2
        row = scores[vector]
        for j in range(len(explained)):
            row[j] = degrees_ratio * explained[j] / max(1 - explained[j], LEAST_UNEXPLAINED)
