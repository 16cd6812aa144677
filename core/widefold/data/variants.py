"""Genotypes count one of two alleles, and two files need not count the same one, nor read the same strand."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from widefold.numerics.arrays import Mask, Vector

ABSENT = "0"
"""Stands for an allele that no sample in the file carries."""
CLEAR = 0.1
"""A frequency tells two alleles apart if it is further than this from a half."""
CHANCE = 1e-3
_COMPLEMENTS = {"A": "T", "T": "A", "C": "G", "G": "C", ABSENT: ABSENT}

Alleles = tuple[str, str]


class Variant(str):
    """A feature id that knows its alleles, the counted one and the other, and the first's frequency."""

    __slots__ = ("alleles", "frequency")
    alleles: Alleles
    frequency: float

    @classmethod
    def of(cls, name: str, counted: str, other: str, frequency: float = math.nan) -> "Variant":
        variant = cls(name)
        variant.alleles, variant.frequency = (counted, other), frequency
        return variant


class Pairing(NamedTuple):
    """For each feature, how a file's genotypes stand to the reference's."""

    turned: Mask
    """It counts the other allele."""
    unsettled: Mask
    """Its strand is in doubt, and its frequency does not tell."""
    foreign: Mask
    """It has other alleles on either strand."""


def pairing(features: Sequence[str], reference: Sequence[str], samples: int) -> Pairing:
    """A/T and C/G variants look the same on both strands.

    Their alleles are taken as written, unless the others or their frequencies show a change of strand.
    """
    found = Pairing(*np.zeros((3, len(features)), bool))
    pairs = zip(range(len(features)), features, reference, strict=True)
    variants = [(at, a, b) for at, a, b in pairs if isinstance(a, Variant) and isinstance(b, Variant)]
    if not variants:
        return found
    places = np.array([at for at, _, _ in variants])
    both = np.array([_signs(a.alleles, b.alleles) for _, a, b in variants])
    written, flipped = both[:, 0], both[:, 1]
    ours, theirs = (np.array([(a.frequency, b.frequency) for _, a, b in variants]) - 0.5).T
    signs, in_doubt = np.where(written != 0, written, flipped), written * flipped < 0
    # Where no sample varies, the alleles say nothing of the strand.
    by_frequency = in_doubt & (np.abs(ours * theirs) == 0.25)
    if ((written == 0) & (flipped != 0)).any() or _often_contrary(signs * ours, theirs, in_doubt):
        by_frequency = in_doubt
        is_clear = (np.abs(theirs) > CLEAR) & (np.abs(ours) > max(CLEAR, (2 * samples) ** -0.5))
        found.unsettled[places] = in_doubt & ~is_clear
    found.turned[places] = np.where(by_frequency, ours * theirs, signs) < 0
    found.foreign[places] = signs == 0
    return found


def _often_contrary(ours: Vector, theirs: Vector, in_doubt: Mask) -> bool:
    """Whether the doubtful variants change their minor allele more often than the rest, as populations do."""
    from scipy.special import bdtrc

    clear = (np.abs(ours) > CLEAR) & (np.abs(theirs) > CLEAR)
    contrary = clear & (ours * theirs < 0)
    usual = ((contrary & ~in_doubt).sum() + 0.5) / ((clear & ~in_doubt).sum() + 1)
    return bool(bdtrc((contrary & in_doubt).sum() - 1, (clear & in_doubt).sum(), usual) < CHANCE)


@cache
def _signs(ours: Alleles, theirs: Alleles) -> tuple[int, int]:
    """As written, and on the other strand: 1 if they count the same allele, -1 if the other, else 0."""
    flipped = [_COMPLEMENTS.get(allele, "") for allele in ours]
    return _sign(ours, theirs), _sign(flipped, theirs) if all(flipped) else 0


def _sign(ours: Sequence[str], theirs: Sequence[str]) -> int:
    return 1 if _agree(ours, theirs) else -1 if _agree(ours[::-1], theirs) else 0


def _agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    pairs = [(one, other) for one, other in zip(ours, theirs, strict=True) if ABSENT not in (one, other)]
    crossed = any(one == other != ABSENT for one, other in zip(ours, reversed(theirs), strict=True))
    return not crossed and all(one == other for one, other in pairs)
