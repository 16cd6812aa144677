"""Reads gene sets from a GMT file, and finds their members among the features."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from widefold import (
    Data,
    Indices,
    InputError,
    Mask,
    Matrix,
    Names,
    listed,
    read_lines,
    symbols_of,
    unversioned,
)

BETWEEN_SYMBOLS = re.compile(r"\s*(?:;|,|///)\s*")


def read_gmt(path: Path) -> dict[str, set[str]]:
    """Each line has a name, a description and the members, between tabs. Members come back in capitals."""
    sets: dict[str, set[str]] = {}
    for number, line in read_lines(path):
        name, *cells = (cell.strip(' "\r') for cell in line.split("\t"))
        members = {unversioned(cell.upper()) for cell in cells[1:] if cell}
        if members and sets.setdefault(name, members) != members:
            raise InputError(f"{path}: line {number} has a second set called {name!r}. Rename one.")
    if not sets:
        raise InputError(
            f"{path}: holds no gene set. In a GMT file each line has a name, a description and the "
            "members, with tabs between them."
        )
    return sets


@dataclass(frozen=True, eq=False)
class Sets:
    names: Names
    members: csr_array
    """Sets by features: 1 for a member."""
    matched: int
    """How many of the file's genes are among the features."""
    genes: int

    @classmethod
    def of(cls, path: Path, data: Data, usable: Mask, fewest: int) -> Self:
        """Those with enough members among the usable features, by id or by symbol."""
        sets, symbols, places = read_gmt(path), symbols_of(data), defaultdict(list)
        for at in np.flatnonzero(usable).tolist():
            feature = data.features[at]
            places[unversioned(feature.upper())].append(at)
            for symbol in BETWEEN_SYMBOLS.split(symbols.get(feature, "").upper()) if symbols else ():
                places[symbol].append(at)
        found = {name: {at for gene in sets[name] for at in places.get(gene, ())} for name in sorted(sets)}
        genes = set[str]().union(*sets.values())
        if not (kept := {name: sorted(held) for name, held in found.items() if len(held) >= fewest}):
            raise InputError(
                f"{path}: no set has {fewest} members among the features. The sets list "
                f"{listed(sorted(genes), 3)}, and the features are {listed(data.features, 3)}. Give a table "
                "of their symbols as `annotations`, or sets with this kind of id, or lower `min_size`."
            )
        columns, starts = np.array([*chain(*kept.values())]), np.cumsum([0, *map(len, kept.values())])
        members = csr_array((np.ones(len(columns)), columns, starts), (len(kept), len(usable)))
        return cls(np.array(list(kept), object), members, len(genes & places.keys()), len(genes))

    @property
    def sizes(self) -> Indices:
        return np.diff(self.members.indptr)

    def means(self, points: Matrix) -> Matrix:
        """Of each set's rows."""
        return self.members @ points / self.sizes[:, None]

    def each(self) -> list[Indices]:
        return np.split(self.members.indices, self.members.indptr[1:-1])
