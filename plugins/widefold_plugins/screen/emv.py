from pydantic import Field

from widefold import Data, Scorer, Screen
from widefold_plugins.screen.mv import mean_variance_scorer


class ExtendedMeanVariance(Screen):
    """The mean-variance index with its gaps raised to a power, which favours one class standing out.

    Use it for many classes of similar size, where a feature may mark just one. It gains nothing
    for two classes, and chance gaps in a tiny class dominate it. Scores are not comparable across
    values of alpha. The formula is reconstructed from a summary of the method.
    """

    name = "screen.emv"
    title = "the extended mean-variance index"
    separable = True

    alpha: int = Field(2, ge=1, le=10)
    """Gaps are raised to twice this power; 1 gives screen.mv. Try 3 or 4 only with many classes."""

    def prepare(self, data: Data) -> Scorer:
        return mean_variance_scorer(data, power=2 * self.alpha)

    def complexity(self) -> float:
        return self.alpha
