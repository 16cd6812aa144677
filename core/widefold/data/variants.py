"""Genotypes count one of two alleles, and two files need not count the same one."""

from collections.abc import Sequence

from widefold.errors import InputError
from widefold.numerics.arrays import Matrix

ABSENT = "0"
"""Stands for an allele that no sample in the file carries."""


class Variant(str):
    """A feature id that also knows its alleles: the counted one, then the other."""

    __slots__ = ("alleles",)
    alleles: tuple[str, str]

    @classmethod
    def of(cls, name: str, counted: str, other: str) -> "Variant":
        variant = cls(name)
        variant.alleles = counted, other
        return variant


def count_alike(x: Matrix, features: Sequence[str], reference: Sequence[str], source: str) -> None:
    """Changes the columns of `x` to count the alleles that the same features of `reference` count."""
    for column, (ours, theirs) in enumerate(zip(features, reference, strict=True)):
        if isinstance(ours, Variant) and isinstance(theirs, Variant) and ours.alleles != theirs.alleles:
            if _agree(ours.alleles, theirs.alleles):
                continue
            if not _agree(ours.alleles[::-1], theirs.alleles):
                raise InputError(
                    f"{source}: {ours} has the alleles {'/'.join(ours.alleles)} where "
                    f"{'/'.join(theirs.alleles)} are expected. Put the files on the same strand and build."
                )
            x[:, column] = 2 - x[:, column]


def _agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    pairs = [(one, other) for one, other in zip(ours, theirs, strict=True) if ABSENT not in (one, other)]
    crossed = any(one == other != ABSENT for one, other in zip(ours, reversed(theirs), strict=True))
    return not crossed and all(one == other for one, other in pairs)
