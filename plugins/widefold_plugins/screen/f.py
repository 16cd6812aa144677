from widefold import Data, Labels, Matrix, Scorer, Screen, Vector, kernel
from widefold_plugins.solvers.screening.centred import Centred

# Rounding leaves about this share of the variance unexplained when the classes explain all of it.
LEAST_UNEXPLAINED = 1e-14


class AnovaF(Screen):
    """The one-way analysis of variance F; for two classes, the squared t statistic.

    The fastest screen, and the most powerful when classes differ in their means and the noise is
    near normal. Outliers mislead it: screen.mv resists them.
    """

    name = "screen.f"
    title = "the F statistic"
    separable = True

    def prepare(self, data: Data) -> Scorer:
        centred = Centred(data)

        def score(labels: Labels) -> Matrix:
            scores = centred.squared_lengths(contrasts := labels.contrasts())
            between = contrasts.shape[1]
            _shares_to_f(scores.ravel(), max(len(data.x) - between - 1, 1) / between)
            return scores

        return score


@kernel
def _shares_to_f(explained: Vector, degrees_ratio: float) -> None:
    for j in range(len(explained)):
        explained[j] *= degrees_ratio / max(1 - explained[j], LEAST_UNEXPLAINED)
