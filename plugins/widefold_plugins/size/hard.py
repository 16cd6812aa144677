import math

from pydantic import Field

from widefold import Ranking, SizeRule


class Hard(SizeRule):
    """Keeps n / log n features, for n training samples.

    The customary size after a screen, and the one used when a workflow gives none. It says nothing
    about how many of them are real.
    """

    name = "size.hard"
    title = "the n / log n rule"
    citation = "Fan and Lv (2008), Journal of the Royal Statistical Society B 70:849"

    multiplier: float = Field(1, gt=0, le=1e6)
    """Keep this many times n / log n."""

    def sizes(self, ranking: Ranking) -> int:
        return self.fixed_size(ranking.sample_count)

    def fixed_size(self, sample_count: int) -> int:
        return max(math.floor(self.multiplier * sample_count / math.log(sample_count)), 1)

    def complexity(self) -> float:
        return self.multiplier
