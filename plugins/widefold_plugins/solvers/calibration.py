"""Corrects textbook p-values by those that the same test gives for shuffled labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import gammainc

from widefold import Matrix, Vector

TAIL = 0.05
"""Only the null's p-values below this are looked at."""
STANDARD_ERRORS, TOLERATED = 3.0, 1.15
"""A share is believed if it is this surely past this multiple of the textbook's."""
BY_CHANCE = 5e-4
"""Or if the textbook's null would so rarely let as many shuffles reach its level."""
SMALLEST = 1e-300


@dataclass(frozen=True, eq=False)
class Correction:
    """Raises a p-value to the share of the null that reaches it. As it stands, it changes nothing."""

    levels: Vector = field(default_factory=lambda: np.ones(1))
    """Textbook p-values, rising to 1."""
    shares: Vector = field(default_factory=lambda: np.ones(1))
    """What they become."""
    shuffles: int = 0

    @classmethod
    def of(cls, null: Iterable[Matrix], by_chance: float = BY_CHANCE) -> Self:
        """From blocks of p-values, shuffles by features, with NaN where there is none. All are pooled."""
        tails, owners, total, shuffles = [np.empty(0)], [np.empty(0, int)], 0, 0
        for p in null:
            shuffle, feature = np.nonzero(p < TAIL)
            tails.append(p[shuffle, feature].clip(SMALLEST))
            owners.append(shuffle)
            total, shuffles = total + int(np.count_nonzero(~np.isnan(p))), max(shuffles, len(p))
        tail, owner = np.concatenate(tails), np.concatenate(owners)
        if not tail.size:
            return cls(shuffles=shuffles)
        ranks = np.geomspace(1, len(tail), int(2 * np.log2(len(tail))) + 1).astype(int)
        levels = np.unique(np.sort(tail)[ranks - 1])
        cells = levels.searchsorted(tail) * shuffles + owner
        below = np.bincount(cells, minlength=len(levels) * shuffles).reshape(-1, shuffles).cumsum(axis=0)
        # Features are correlated, so it is the shuffles that tell how sure a share is.
        shares, errors = below.sum(axis=1) / total, below.std(axis=1) * np.sqrt(shuffles) / total
        too_often = gammainc(np.count_nonzero(below, axis=1), levels * total) < by_chance
        shares = np.where(
            too_often | (shares - STANDARD_ERRORS * errors > TOLERATED * levels), shares, levels
        )
        # Where the evidence runs out, the excess does not end.
        shares = levels * np.maximum.accumulate((shares / levels)[::-1])[::-1]
        shares = np.minimum.accumulate(shares[::-1])[::-1]
        return cls(np.append(levels, 1), np.append(shares, 1), shuffles)

    @property
    def corrects(self) -> bool:
        return bool((self.shares > self.levels).any())

    def __call__(self, p: Vector) -> Vector:
        if not self.corrects:
            return p
        logs, levels, shares = np.log(p.clip(SMALLEST)), np.log(self.levels), np.log(self.shares)
        # Past the null's reach, the logarithm shrinks by the last factor seen.
        raised = np.where(logs < levels[0], logs * shares[0] / levels[0], np.interp(logs, levels, shares))
        return np.maximum(p, np.exp(raised))
