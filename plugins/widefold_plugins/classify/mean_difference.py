from widefold import Labels, Matrix
from widefold_plugins.classify.pairwise import PairwiseLinear
from widefold_plugins.solvers.dwd.pairs import PairFits, Settings, fit_pairs


class MeanDifference(PairwiseLinear):
    """Assigns a sample to the class whose mean is nearest.

    The simplest linear rule, and hard to beat when features are nearly independent. It takes no
    account of correlation, so prefer classify.dwd when shared factors dominate the data.
    """

    name = "classify.mean_difference"
    title = "the mean-difference rule"

    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        settings = Settings(corrected=self.intercept == "corrected", most_steps=0)
        return fit_pairs(grams, labels.values, len(labels.classes), settings)
