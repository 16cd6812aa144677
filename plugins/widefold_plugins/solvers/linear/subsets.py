"""Rate-distortion curves: how much of each response the best subset of every size explains."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from widefold import Indices, Mask, Matrix, Vector, kernel

Search = Literal["hull", "forward", "backward"]
MOST_FOR_HULL = 12
"""The hull search visits every subset."""
MOST_COEFFICIENTS = 60
"""A subset is the bits of one integer."""
SIDE_BY_SIDE = 256


@dataclass(frozen=True, eq=False)
class Curves:
    search: Search
    gains: Matrix
    """Sizes from 0 up by responses: the sum of squares explained."""
    subsets: Indices
    """The subsets that explain them."""

    def entry_slopes(self) -> Vector:
        """The price per coefficient below which a response takes any."""
        if self.search == "forward":
            return self.gains[1]
        if self.search == "backward":
            return np.diff(self.gains, axis=0).max(axis=0)
        return (self.gains[1:] / np.arange(1, len(self.gains))[:, None]).max(axis=0)

    def chosen(self, slope: Vector | float) -> Indices:
        """Each response's subset at this price per coefficient."""
        if self.search == "hull":
            return self.of_size((self.gains - slope * np.arange(len(self.gains))[:, None]).argmax(axis=0))
        pays = np.diff(self.gains, axis=0) > slope
        if self.search == "forward":
            return self.of_size(np.logical_and.accumulate(pays).sum(axis=0))
        return self.of_size(np.logical_or.accumulate(pays[::-1]).sum(axis=0))

    def of_size(self, sizes: Indices) -> Indices:
        return self.subsets[sizes, np.arange(len(sizes))]


def curves(gram: Matrix, products: Matrix, search: Search) -> Curves:
    """From the columns' products with each other, and with the responses."""
    gram, products = np.array(gram, order="C"), np.require(products, requirements=["C", "W"])
    shape = len(gram) + 1, products.shape[1]
    gains, subsets = np.zeros(shape), np.zeros(shape, np.int64)
    if search == "hull":
        gains[1:] = -1
        _walk(gram, products, gains, subsets)
    elif search == "forward":
        _sweep(gram, products, 1.0, gains, subsets)
    else:
        # Dropping a coefficient is adding one in the inverse problem.
        inverse = np.linalg.inv(gram).astype(np.float64)
        _sweep(inverse, inverse @ products, -1.0, gains, subsets)
        gains, subsets = gains[-1] - gains[::-1], subsets[-1] ^ subsets[::-1]
    return Curves(search, gains, subsets)


def entry_slopes(gram: Matrix, products: Matrix, search: Search) -> Vector:
    if search == "forward":
        return (products**2 / gram.diagonal()[:, None]).max(axis=0)
    return curves(gram, products, search).entry_slopes()


def members(subsets: Indices | int, count: int) -> Mask:
    """A last axis that marks which of the coefficients each subset holds."""
    return (np.asarray(subsets)[..., None] >> np.arange(count) & 1).astype(bool)


@kernel
def _walk(gram: Matrix, products: Matrix, gains: Matrix, subsets: Indices) -> None:
    """Visits the subsets depth first. At each depth the later columns are cleared of the chosen ones."""
    count = len(gram)
    grams, left = np.empty((count + 1, count, count)), np.empty((count + 1, count, SIDE_BY_SIDE))
    explained, path = np.zeros((count + 1, SIDE_BY_SIDE)), np.empty(count, np.int64)
    for start in range(0, products.shape[1], SIDE_BY_SIDE):
        width = min(SIDE_BY_SIDE, products.shape[1] - start)
        for j in range(count):
            for k in range(count):
                grams[0, j, k] = gram[j, k]
            for g in range(width):
                left[0, j, g] = products[j, start + g]
        depth = j = subset = 0
        while j < count or depth > 0:
            if j == count:
                depth -= 1
                subset ^= 1 << path[depth]
                j = path[depth] + 1
                continue
            subset |= 1 << j
            weight, added = 1 / grams[depth, j, j], left[depth, j]
            before, after = explained[depth], explained[depth + 1]
            best, best_subset = gains[depth + 1, start:], subsets[depth + 1, start:]
            for g in range(width):
                after[g] = before[g] + weight * added[g] ** 2
            for g in range(width):
                better = after[g] > best[g]
                best_subset[g] = subset if better else best_subset[g]
                best[g] = after[g] if better else best[g]
            for k in range(j + 1, count):
                overlap, old, new = weight * grams[depth, j, k], left[depth, k], left[depth + 1, k]
                for m in range(k, count):
                    grams[depth + 1, k, m] = grams[depth, k, m] - overlap * grams[depth, j, m]
                for g in range(width):
                    new[g] = old[g] - overlap * added[g]
            path[depth] = j
            depth, j = depth + 1, j + 1


@kernel
def _sweep(gram: Matrix, products: Matrix, sign: float, gains: Matrix, subsets: Indices) -> None:
    """Adds one column at a time: that which gains most, or least if `sign` is negative."""
    count = len(gram)
    cleared, left = np.empty((count, count)), np.empty(count)
    for g in range(products.shape[1]):
        for j in range(count):
            left[j] = products[j, g]
            for k in range(count):
                cleared[j, k] = gram[j, k]
        for size in range(count):
            subset, pick, best = subsets[size, g], -1, 0.0
            for j in range(count):
                if not subset >> j & 1:
                    gain = left[j] ** 2 / cleared[j, j]
                    if pick < 0 or sign * gain > sign * best:
                        pick, best = j, gain
            subset |= 1 << pick
            gains[size + 1, g], subsets[size + 1, g] = gains[size, g] + best, subset
            for j in range(count):
                if not subset >> j & 1:
                    overlap = cleared[j, pick] / cleared[pick, pick]
                    left[j] -= overlap * left[pick]
                    for k in range(count):
                        cleared[j, k] -= overlap * cleared[pick, k]
