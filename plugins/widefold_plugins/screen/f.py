from widefold import Data, Scorer, Screen
from widefold_plugins.solvers.screening.centred import Centred, f_statistics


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
        return lambda labels: f_statistics(centred, labels.contrasts())
