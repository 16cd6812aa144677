"""How often a score orders two samples as their outcomes are ordered."""

from typing import Any, NamedTuple

import numpy as np

from widefold.numerics.arrays import Indices, Mask, Matrix, Vector
from widefold.numerics.kernels import kernel


class Concordance(NamedTuple):
    agreeing: float
    """Of the comparable pairs, with a tie in the score counting half."""
    pairs: float
    null_variance: float
    """Of `agreeing`, for a score that is noise."""

    @property
    def share(self) -> float:
        return self.agreeing / self.pairs if self.pairs else 0.5

    @property
    def information(self) -> float:
        """The number of coin tosses whose share varies as much."""
        return self.pairs**2 / (4 * self.null_variance) if self.pairs else 0.0


def concordance(times: Vector, events: Mask, risks: Vector, blocks: Indices) -> Concordance:
    """Harrell's, among pairs in the same block: the earlier event should have the higher risk."""
    return Concordance(*concordance_counts(times[None], events[None], risks[None], blocks[None])[0].tolist())


def concordance_counts(times: Matrix, events: Mask, risks: Matrix, blocks: Indices) -> Matrix:
    """The fields of `Concordance` along a new last axis, in place of the samples. The arguments broadcast."""
    parts = np.broadcast_arrays(times, events, blocks)
    order = np.lexsort((~parts[1], parts[0], parts[2]))
    ordered: list[Any] = [np.take_along_axis(part, order, -1).reshape(-1, order.shape[-1]) for part in parts]
    shape = np.broadcast_shapes(risks.shape, order.shape)
    risks = np.take_along_axis(np.broadcast_to(risks, shape), np.broadcast_to(order, shape), -1)
    return _count(ordered[0], ordered[1], ordered[2], risks.reshape(-1, shape[-1])).reshape(*shape[:-1], 3)


@kernel
def _count(times: Matrix, events: Mask, blocks: Indices, risks: Matrix) -> Matrix:
    """Samples are in order of block and time, events first. The rows of `risks` cycle through the others'."""
    found, n = np.zeros((len(risks), 3)), risks.shape[1]
    for row in range(len(risks)):
        time, event, block, risk = (
            times[row % len(times)],
            events[row % len(times)],
            blocks[row % len(times)],
            risks[row],
        )
        agreeing, pairs, imbalance, later, end, earlier, waiting = 0.0, 0.0, 0.0, 0, 0, 0, 0
        for i in range(n):
            if i == end:
                earlier = waiting = 0
                while end < n and block[end] == block[i]:
                    end += 1
            if i >= later:
                earlier, waiting, later = earlier + waiting, 0, i + 1
                while event[i] and later < end and event[later] and time[later] == time[i]:
                    later += 1
            outlived_by = end - later if event[i] else 0
            rest = risk[later : later + outlived_by]
            for j in range(len(rest)):
                agreeing += (risk[i] > rest[j]) + 0.5 * (risk[i] == rest[j])
            pairs, waiting = pairs + outlived_by, waiting + event[i]
            imbalance += (outlived_by - earlier) ** 2
        found[row, 0], found[row, 1], found[row, 2] = agreeing, pairs, (imbalance + pairs) / 12
    return found
