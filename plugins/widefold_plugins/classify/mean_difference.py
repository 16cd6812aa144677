from widefold_plugins.classify.pairwise import PairwiseLinear
from widefold_plugins.dwd.pairs import Settings


class MeanDifference(PairwiseLinear):
    """Assigns a sample to the class whose mean is nearest.

    The simplest linear rule, and hard to beat when features are nearly independent. It takes no
    account of correlation, so prefer classify.dwd when shared factors dominate the data.
    """

    name = "classify.mean_difference"

    def solver_settings(self) -> Settings:
        return Settings(corrected=self.intercept == "corrected", most_steps=0)
