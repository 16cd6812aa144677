import math
from typing import Annotated, Literal

from pydantic import Field

from widefold import Ranking, SizeRule


class Top(SizeRule):
    """Keeps a fixed number of features.

    Let the inner folds choose the number, as in tune.k = [10, 20, 50, 100, "all"].
    """

    name = "size.top"
    title = "keeping the top k features"

    k: Annotated[int, Field(ge=1, le=10**9)] | Literal["all"] = 50
    """How many to keep, or "all"."""

    def sizes(self, ranking: Ranking) -> int:
        return ranking.usable_count if self.k == "all" else self.k

    def fixed_size(self, sample_count: int) -> int | None:
        return None if self.k == "all" else self.k

    def size_notes(self, ranking: Ranking, size: int) -> list[str]:
        if self.k == "all" or size == self.k:
            return []
        return [f"k is {self.k:,} but only {size:,} features vary, so all of them are kept."]

    def complexity(self) -> float:
        return math.inf if self.k == "all" else self.k
