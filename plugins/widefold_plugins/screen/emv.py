from pydantic import Field

from widefold import Data, Scorer, Screen
from widefold_plugins.screen.cdf_gaps import gap_scorer


class ExtendedMeanVariance(Screen):
    """The mean-variance index with its gaps raised to a power, which favours one class standing out.

    Use it for many classes of similar size, where a feature may mark just one. A tiny class
    dominates it. The formula is reconstructed from a summary of the method.
    """

    name = "screen.emv"

    alpha: int = Field(2, ge=1, le=10)
    """Gaps are raised to twice this power; 1 gives screen.mv."""

    def prepare(self, data: Data) -> Scorer:
        return gap_scorer(data, self.alpha)

    def complexity(self) -> float:
        return self.alpha
