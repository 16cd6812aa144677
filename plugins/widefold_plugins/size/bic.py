import numpy as np
from pydantic import Field

from widefold import Indices, InputError, Ranking, SizeRule


class Bic(SizeRule):
    """The BIC-type criterion published with the weighted leverage score.

    It controls no error rate and never keeps nothing. With many more features than samples it
    usually stops at its cap, the number of samples, with or without a signal.
    """

    name = "size.bic"
    title = "a BIC-type criterion"
    citation = "Zhong, Liu and Zeng (2023), Journal of the American Statistical Association 118:135"

    penalty: float = Field(1, ge=0)
    """The weight of log p in the cost of a feature."""

    def sizes(self, ranking: Ranking) -> Indices | int:
        n, p = ranking.sample_count, ranking.usable_count
        if p == 0:
            return 0
        best = np.take_along_axis(ranking.scores, ranking.top(n), axis=1)
        if (best < 0).any():
            raise InputError("it needs a screen whose scores are not negative. Use another size rule.")
        cost = np.arange(1, best.shape[1] + 1) * (np.log(n) + self.penalty * np.log(p)) / max(n, p)
        return (cost - np.log(best.cumsum(axis=1).clip(np.finfo(float).tiny))).argmin(axis=1) + 1

    def size_notes(self, ranking: Ranking, size: int) -> list[str]:
        if size < min(ranking.sample_count, ranking.usable_count):
            return []
        return [f"it stopped at its cap of {size:,} features, so that size says nothing about the signal."]

    def complexity(self) -> float:
        return -self.penalty
