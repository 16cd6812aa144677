"""Every feature's kernel on every pair of samples, for bounding all candidates with one product."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from widefold import Indices, InputError, Matrix, kernel

# A tile stays in the processor's cache, and its sums are short enough for single precision.
PAIRS_PER_TILE, FEATURES_PER_TILE = 128, 1024
SINGLE_ROUNDING = 2.0**-24
MOST_CELLS = 2 * 10**10

Singles = NDArray[np.float32]


class PairTable:
    """The tiles that fit in `megabytes` are kept, and the others are rebuilt at each use."""

    def __init__(self, z: Matrix, gamma: float, megabytes: float) -> None:
        n, p = z.shape
        if p > (most := MOST_CELLS // (n * (n - 1) // 2)):
            raise InputError(
                f"with {n:,} samples it can search {most:,} features, not {p:,}. Put a screen before it."
            )
        self.gamma, self.by_feature = gamma, np.ascontiguousarray(z.T)
        self.varying = np.ptp(z, axis=0) > 0
        self.later, self.earlier = map(np.ascontiguousarray, np.tril_indices(n, -1))
        self.single = z.astype(np.float32)
        pairs = [slice(at, at + PAIRS_PER_TILE) for at in range(0, len(self.later), PAIRS_PER_TILE)]
        features = [slice(at, at + FEATURES_PER_TILE) for at in range(0, p, FEATURES_PER_TILE)]
        self.places = list(product(features, pairs))
        cells = PAIRS_PER_TILE * min(p, FEATURES_PER_TILE)
        kept = min(len(self.places), int(megabytes * 2**20 / (4 * cells)))
        self.spare, *rooms = np.empty((kept + 1, cells), np.float32)
        self.tiles = [self._tile(*place, room) for place, room in zip(self.places, rooms, strict=False)]
        # Rounding in a tile's sum, in the exponential, and in the values themselves.
        self.error = SINGLE_ROUNDING * (PAIRS_PER_TILE + 16 + 2 * np.sqrt(gamma) * max(z.max(), -z.min()))

    def upper_sums(self, weights: Matrix) -> Matrix:
        """A close upper bound on sum(weights * kernel), for each symmetric matrix by each feature."""
        by_pair = 2 * weights[:, self.later, self.earlier]
        start = np.trace(weights, axis1=1, axis2=2) + self.error * np.abs(by_pair).sum(axis=1)
        sums, single = (
            np.repeat(start[:, None], len(self.by_feature), axis=1),
            by_pair.astype(np.float32, "C"),
        )
        for number, (features, pairs) in enumerate(self.places):
            tile = self.tiles[number] if number < len(self.tiles) else self._tile(features, pairs, self.spare)
            sums[:, features] += single[:, pairs] @ tile
        return sums

    def _tile(self, features: slice, pairs: slice, room: Singles) -> Singles:
        later, width = self.later[pairs], len(self.by_feature[features])
        tile = room[: len(later) * width].reshape(-1, width)
        _exponents(self.single, later, self.earlier[pairs], features.start, np.float32(self.gamma), tile)
        return np.exp(tile, out=tile)


@kernel
def _exponents(
    z: Singles, later: Indices, earlier: Indices, start: int, gamma: np.float32, out: Singles
) -> None:
    for pair in range(len(later)):
        one, other, row = z[later[pair], start:], z[earlier[pair], start:], out[pair]
        for j in range(len(row)):
            difference = one[j] - other[j]
            row[j] = -gamma * difference * difference
