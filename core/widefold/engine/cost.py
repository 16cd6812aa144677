"""What a run will take, in memory and in time."""

import math
import time

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.narrowing import longest_signature
from widefold.engine.plan import Plan
from widefold.engine.stability import HALVINGS
from widefold.engine.task import run_task
from widefold.engine.threads import usable_cores
from widefold.errors import InputError
from widefold.study.limits import GIGABYTE, free_memory

# A task holds a step's input and output, and then a screen's and a predictor's own layouts.
COPIES_PER_TASK = 4
COPIES_IF_NARROWED = 2
"""The folds then go in blocks, and only the final fit holds a step's input and output."""
TIMED_PERMUTATIONS = 64


def matrix_bytes(data: Data) -> int:
    return 8 * math.prod(data.shape)


def working_bytes(data: Data, grid: Grid, jobs: int) -> int:
    """At the peak, beside the matrix itself."""
    narrows = longest_signature(grid, len(data.samples)) is not None and not data.has_missing
    return matrix_bytes(data) * (COPIES_IF_NARROWED if narrows else COPIES_PER_TASK * jobs)


def affordable_jobs(data: Data, grid: Grid, wanted: int | None) -> int:
    """As many threads as are wanted, or one for each core, unless the memory has room for fewer."""
    free = free_memory()
    for jobs in range(wanted or usable_cores(), 0, -1):
        if working_bytes(data, grid, jobs) <= free:
            return jobs
    raise InputError(
        f"this workflow needs about {working_bytes(data, grid, 1) / GIGABYTE:,.2f} GB of memory beside the "
        f"matrix, and {free / GIGABYTE:,.2f} GB is free. Keep fewer features, or use a larger machine."
    )


def estimated_seconds(data: Data, grid: Grid, plan: Plan, permutations: int) -> float:
    """On one core, from timing one training set with shuffled labels. Test steps are not counted."""

    def timed(count: int) -> float:
        task = plan.task(0, data.response.permuted(count, 0), np.ones((grid.size, count), bool))
        started = time.thread_time()
        run_task(data, grid, task)
        return time.thread_time() - started

    timed(1)  # loads or compiles the kernels
    one, sets = timed(1), len(plan.training_sets)
    if not permutations:
        return one * (sets + HALVINGS)
    count = min(permutations, TIMED_PERMUTATIONS) if grid.stacks else 2
    each = max(timed(count) - one, 0) / max(count - 1, 1)
    return one * (sets + HALVINGS) + sets * (one + each * permutations)
