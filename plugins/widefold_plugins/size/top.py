from pydantic import Field

from widefold import Ranking, SizeRule


class Top(SizeRule):
    """Keeps a fixed number of features.

    Let the inner folds choose the number, as in tune.k = [10, 20, 50, 100].
    """

    name = "size.top"

    k: int = Field(50, ge=1, le=10**9)
    """How many to keep."""

    def sizes(self, ranking: Ranking) -> int:
        return self.k

    def size_notes(self, ranking: Ranking, size: int) -> list[str]:
        return (
            [f"k is {self.k:,} but only {size:,} features vary, so all of them are kept."]
            if size < self.k
            else []
        )

    def complexity(self) -> float:
        return self.k
