"""Weighted powers of running sums: the one loop behind the screens that compare distributions."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from widefold import Matrix, kernel
from widefold_plugins.solvers.screening.sorting import Order

Weights: TypeAlias = NDArray[Any]

LARGEST = 0
"""In place of a power: take the largest size of a running sum, at the ranks that have weight."""


def sweep(order: Order, weights: Weights, steps: Matrix, power: int) -> Matrix:
    """For each row of `order` and each column of `steps`, the weighted sum of (running sum) ** power.

    The running sum adds up the column, which has a step for each sample, in that row's order.
    The power is even, and no weight is negative.
    """
    totals = np.zeros((len(order), steps.shape[1]))
    _compiled(power)(order, weights, steps, totals)
    return totals


@cache
def _compiled(power: int) -> Callable[[Order, Weights, Matrix, Matrix], None]:
    """The power is a constant to the compiler, which can then run many columns at once."""

    @kernel
    def add_up(order: Order, weights: Weights, steps: Matrix, totals: Matrix) -> None:
        running = np.empty(steps.shape[1])
        for row in range(len(order)):
            samples, weight, total = order[row], weights[row], totals[row]
            running[:] = 0
            # Four ranks at a time keep the sums in registers.
            for rank in range(0, len(samples), 4):
                s0, s1, s2, s3 = samples[rank], samples[rank + 1], samples[rank + 2], samples[rank + 3]
                w0, w1, w2, w3 = weight[rank], weight[rank + 1], weight[rank + 2], weight[rank + 3]
                for column in range(len(running)):
                    r0 = running[column] + steps[s0, column]
                    r1 = r0 + steps[s1, column]
                    r2 = r1 + steps[s2, column]
                    r3 = running[column] = r2 + steps[s3, column]
                    if power == LARGEST:
                        r0, r1, r2, r3 = r0 * (w0 > 0), r1 * (w1 > 0), r2 * (w2 > 0), r3 * (w3 > 0)
                        total[column] = max(total[column], abs(r0), abs(r1), abs(r2), abs(r3))
                    else:
                        terms = w0 * r0**power + w1 * r1**power + w2 * r2**power + w3 * r3**power
                        # abs keeps the compiler from chaining each term onto the total, which is slower.
                        total[column] += abs(terms)

    return add_up
