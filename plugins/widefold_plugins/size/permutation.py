from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from widefold import Indices, Labels, Matrix, Ranking, SizeRule, Vector
from widefold.numerics import MEMORY_CELLS, runs

USUAL_LEVELS = {"fdr": 0.1, "fwer": 0.05}
SHUFFLES_PER_BLOCK = 64
# Scores this close, relative to their size, differ by rounding alone.
TIE = 1e-12


class Permutation(SizeRule):
    """Keeps the features that score above what shuffled labels give, at a stated error rate.

    Use it when the list of features is itself the result. It may keep nothing. Shuffles stay within
    batches and respect groups. After screen.wls, where each score depends on all the features, the
    rate is guaranteed only when no feature matters.
    """

    name = "size.permutation"
    title = "a permutation threshold"
    controls_errors = True

    control: Literal["fdr", "fwer"] = "fdr"
    """Bound the expected share of false features ("fdr"), or the chance of any at all ("fwer")."""
    level: float | None = Field(None, gt=0, le=0.5)
    """The bound. By default 0.1 for "fdr" and 0.05 for "fwer"."""
    permutations: int = Field(199, ge=1, le=100_000)
    """How many shuffles to score."""

    @property
    def rate(self) -> float:
        return self.level or USUAL_LEVELS[self.control]

    @model_validator(mode="after")
    def _can_reach_its_level(self) -> Self:
        """With fewer shuffles, one strong feature alone could never be kept."""
        needed = np.ceil((1 - TIE) / self.rate) - (self.control == "fwer")
        if self.permutations < needed:
            raise ValueError(f"a level of {self.rate:g} needs permutations = {needed:.0f} or more.")
        return self

    def sizes(self, ranking: Ranking) -> Indices | int:
        if not ranking.usable_count:
            return 0
        sizes = np.empty(len(ranking.labels), np.int64)
        # Vectors that are shuffles of each other have one null distribution.
        kinds = np.unique(np.sort(ranking.labels.values, axis=1), axis=0, return_inverse=True)[1].ravel()
        for kind in range(kinds.max() + 1):
            vectors = np.flatnonzero(kinds == kind)
            bars = self._bars(self._null_scores(ranking, ranking.labels[vectors]), ranking.usable_count)
            for vector in vectors:
                sizes[vector] = _step_up(ranking.scores[vector][ranking.usable], bars)
        return sizes

    def _null_scores(self, ranking: Ranking, labels: Labels) -> Iterator[Matrix]:
        for numbers in runs(self.permutations, min(MEMORY_CELLS // len(ranking.usable), SHUFFLES_PER_BLOCK)):
            scores = ranking.rescore(labels.permuted(numbers.stop - numbers.start, numbers.start))
            yield scores if ranking.usable.all() else scores.compress(ranking.usable, axis=1)

    def _bars(self, null: Iterator[Matrix], p: int) -> Vector:
        """What the best, second best, ... score must exceed for that many features to be kept."""
        if self.control == "fwer":
            null = (scores.max(axis=1) for scores in null)
            places = np.full(p, _whole(self.rate * (self.permutations + 1)))
        else:
            # Benjamini and Hochberg's bounds on the p-values, as places in the pool of all null scores.
            places = _whole(self.rate * np.arange(1, p + 1) / p * (self.permutations * p + 1))
        bars = np.append(np.inf, _largest(null, places[-1]))[places]
        return bars + TIE * np.abs(bars)

    def size_notes(self, ranking: Ranking, size: int) -> list[str]:
        return (
            [] if size else [f"no feature stands out from shuffled labels at {self.control} {self.rate:g}."]
        )

    def complexity(self) -> float:
        return self.rate


def _whole(values: Vector | float) -> Indices:
    return np.asarray(values * (1 + TIE)).astype(np.int64)


def _largest(blocks: Iterator[Matrix], count: int) -> Vector:
    """The `count` largest values, falling, without holding the others for long."""
    held, least = [], -np.inf
    for block in blocks:
        held.append(np.extract(block >= least, block))
        if sum(map(len, held)) > 2 * count:
            held = [np.partition(np.concatenate(held), -count)[-count:].copy()]
            least = held[0][0]
    return np.sort(np.concatenate(held))[: -count - 1 : -1]


def _step_up(scores: Vector, bars: Vector) -> int:
    """The last rank whose score is above its bar."""
    falling = np.sort(np.extract(scores > bars[-1], scores))[::-1]
    return int(np.flatnonzero(falling > bars[: len(falling)]).max(initial=-1)) + 1
