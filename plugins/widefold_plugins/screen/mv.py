from widefold import Data, Labels, Matrix, Scorer, Screen
from widefold_plugins.solvers.screening.cdf_gaps import gaps_from_overall
from widefold_plugins.solvers.screening.sorting import order_and_run_lengths


class MeanVariance(Screen):
    """The mean-variance index: how far each class's distribution lies from the overall one.

    A good default for classes. It uses ranks alone, so outliers and the choice of scale do not
    matter, and it sees differences in spread as well as in location.
    """

    name = "screen.mv"
    title = "the mean-variance index"
    separable = True
    citation = "Cui, Li and Zhong (2015), Journal of the American Statistical Association 110:630"

    def prepare(self, data: Data) -> Scorer:
        return mean_variance_scorer(data, power=2)


def mean_variance_scorer(data: Data, power: int) -> Scorer:
    order, run_lengths = order_and_run_lengths(data)

    def score(labels: Labels) -> Matrix:
        class_weights = labels.one_hot().mean(axis=2) / len(data.x)
        return gaps_from_overall(order, run_lengths, labels, class_weights, power)

    return score
