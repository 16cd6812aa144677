"""Each feature's samples in order, found once for a training set and shared by all its label vectors."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from widefold import Data, Indices, Matrix, Vector, kernel
from widefold.numerics import CACHE_CELLS, runs

Order: TypeAlias = NDArray[np.unsignedinteger[Any]]
"""Features by ranks: sample numbers, in the narrowest type that holds them."""

RANKS_PER_STEP = 4
"""Rows are padded with zeros to a multiple of this, so that a sweep can take several ranks at a time."""
MAGNITUDE_BITS = 2**63 - 1


def padded(rows: int, n: int, dtype: type | None = None) -> NDArray[Any]:
    """Zeros with room for n ranks in each row, by default in the type of an `Order`."""
    return np.zeros((rows, n + -n % RANKS_PER_STEP), dtype or np.min_scalar_type(n))


def order_and_run_lengths(data: Data) -> tuple[Order, Order]:
    """The length of each run of equal values stands at its last rank, and zero at its others."""
    n, p = data.x.shape
    order, lengths = padded(p, n), padded(p, n)
    for columns, values in _sorted_blocks(data, order):
        _run_lengths(values, lengths[columns])
    return order, lengths


def order_and_spacings(data: Data) -> tuple[Order, Matrix]:
    """A spacing is the distance from the value at a rank to the next one."""
    n, p = data.x.shape
    order, spacings = padded(p, n), padded(p, n, float)
    for columns, values in _sorted_blocks(data, order):
        np.subtract(values[:, 1:], values[:, :-1], out=spacings[columns, : n - 1])
    return order, spacings


def _sorted_blocks(data: Data, order: Order) -> Iterator[tuple[slice, Matrix]]:
    """Fills in `order`, and gives each block's sorted values, which the next block overwrites.

    numpy sorts several times faster than it argsorts, so a value's last bits carry its sample number.
    """
    n, p = data.x.shape
    sample_bits, width = 2 ** n.bit_length() - 1, max(CACHE_CELLS // 2 // n, 8)
    block, keys, values = np.empty((width, n)), np.empty((width, n), np.int64), np.empty((width, n))
    for columns in runs(p, width):
        count = columns.stop - columns.start
        _pack(data.x, columns.start, sample_bits, block[:count], keys)
        keys[:count].sort(axis=1)
        _unpack(keys[:count], sample_bits, block, order[columns], values)
        yield columns, values[:count]


@kernel
def _pack(x: Matrix, first: int, sample_bits: int, block: Matrix, keys: Indices) -> None:
    """Copies the columns from `first` on into the rows of `block`, and makes their keys."""
    for sample in range(len(x)):
        row = x[sample, first:]
        for j in range(len(block)):
            block[j, sample] = row[j]
    bits = block.view(np.int64)
    for j in range(len(bits)):
        for sample in range(bits.shape[1]):
            # Flipping a negative number's magnitude makes integers sort as the floats do.
            rising = bits[j, sample] ^ ((bits[j, sample] >> 63) & MAGNITUDE_BITS)
            keys[j, sample] = (rising & ~sample_bits) | sample


@kernel
def _unpack(keys: Indices, sample_bits: int, block: Matrix, order: Order, values: Matrix) -> None:
    for j in range(len(keys)):
        row, samples, ordered = block[j], order[j], values[j]
        for rank in range(len(row)):
            samples[rank] = keys[j, rank] & sample_bits
        for rank in range(len(row)):
            ordered[rank] = row[samples[rank]]
        falls = 0
        for rank in range(len(row) - 1):
            falls += ordered[rank] > ordered[rank + 1]
        if falls:
            _mend(samples, ordered)


@kernel
def _mend(samples: Order, ordered: Vector) -> None:
    """An insertion sort, for the few values that differ only in their last bits."""
    for start in range(1, len(ordered)):
        rank = start
        while rank > 0 and ordered[rank - 1] > ordered[rank]:
            ordered[rank - 1], ordered[rank] = ordered[rank], ordered[rank - 1]
            samples[rank - 1], samples[rank] = samples[rank], samples[rank - 1]
            rank -= 1


@kernel
def _run_lengths(values: Matrix, lengths: Order) -> None:
    for j in range(len(values)):
        lower, upper, length = values[j, :-1], values[j, 1:], lengths[j]
        tied = 0
        for rank in range(len(lower)):
            length[rank] = lower[rank] != upper[rank]
            tied += lower[rank] == upper[rank]
        length[len(lower)] = 1
        if not tied:
            continue
        start = 0
        for rank in range(values.shape[1]):
            ends = length[rank] > 0
            length[rank] = rank + 1 - start if ends else 0
            start = rank + 1 if ends else start
