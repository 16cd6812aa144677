from widefold import Data, Scorer, Screen
from widefold_plugins.screen.cdf_gaps import gap_scorer


class MeanVariance(Screen):
    """The mean-variance index: how far each class's distribution lies from the overall one.

    A good default for classes. It uses ranks alone, so outliers and the choice of scale do not
    matter, and it sees differences in spread as well as in location.
    """

    name = "screen.mv"
    citation = "Cui, Li and Zhong (2015), Journal of the American Statistical Association 110:630"

    def prepare(self, data: Data) -> Scorer:
        return gap_scorer(data, power=1)
