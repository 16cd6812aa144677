from pydantic import Field

from widefold import Labels, Matrix
from widefold_plugins.classify.pairwise_kernel import PairwiseKernel
from widefold_plugins.solvers.dwd.pairs import PairFits, Settings, fit_pairs


class Dwd(PairwiseKernel):
    """Distance weighted discrimination: a linear rule in which every sample has a say.

    It was made for many more features than samples, where a support vector machine piles its
    samples up on the margin. It depends on the features' units, so standardize them if those
    differ. More than two classes are told apart in pairs. The Gaussian kernel gives a curved rule,
    which suits a screened signature better than thousands of features.
    """

    name = "classify.dwd"
    title = "distance-weighted discrimination"
    citation = "Marron, Todd and Ahn (2007), Journal of the American Statistical Association 102:1267"

    penalty: float = Field(100, gt=0, le=1e8)
    """The cost of a misplaced sample, free of the data's scale. Small values give the mean difference."""
    balanced: bool = True
    """Weigh the classes equally, whatever their sizes."""

    def fit_grams(self, grams: Matrix, labels: Labels) -> PairFits:
        settings = Settings(self.penalty, self.balanced, corrected=self.intercept == "corrected")
        return fit_pairs(grams, labels.values, len(labels.classes), settings)

    def complexity(self) -> float:
        return self.penalty
