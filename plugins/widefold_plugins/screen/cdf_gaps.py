"""Sums of powers of the gap between each class's distribution function and the overall one."""

import numpy as np
from numpy.typing import NDArray

from widefold import Data, Labels, Mask, Matrix, Scorer, kernel


def gap_scorer(data: Data, power: int) -> Scorer:
    """Sorts each feature once; every label vector then costs one sweep."""
    order = np.empty(data.x.shape[::-1], np.int32)
    ends_run = np.ones(order.shape, bool)
    for columns in data.slabs():
        slab = np.ascontiguousarray(data.x[:, columns].T)
        order[columns] = slab.argsort(axis=1)
        ordered = np.take_along_axis(slab, order[columns], axis=1)
        ends_run[columns, :-1] = ordered[:, 1:] != ordered[:, :-1]

    def score(labels: Labels) -> Matrix:
        member = np.ascontiguousarray(labels.one_hot().transpose(1, 2, 0), np.float64)
        return _sweep(order, ends_run, member, power)

    return score


@kernel
def _sweep(order: NDArray[np.int32], ends_run: Mask, member: Matrix, power: int) -> Matrix:
    """`member` is classes by samples by vectors. A run of ties counts at its end, by its length."""
    class_count, n, vectors = member.shape
    sizes = member.sum(axis=1)
    scores, seen, total = np.zeros((vectors, len(order))), np.empty(vectors), np.empty(vectors)
    for j in range(len(order)):
        total[:] = 0
        for k in range(class_count):
            seen[:], start = 0, 0
            for rank in range(n):
                for v in range(vectors):
                    seen[v] += member[k, order[j, rank], v]
                if ends_run[j, rank]:
                    for v in range(vectors):
                        gap = seen[v] / sizes[k, v] - (rank + 1) / n
                        total[v] += (rank + 1 - start) * sizes[k, v] * (gap * gap) ** power
                    start = rank + 1
        for v in range(vectors):
            scores[v, j] = total[v] / n**2
    return scores
