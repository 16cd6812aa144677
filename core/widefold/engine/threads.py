"""Runs tasks on this machine."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Event

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task, run_task


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> threadpool_limits:
    """The engine owns the threads, and one BLAS thread gives the same sums on any number of cores."""
    return threadpool_limits(1)


@dataclass(frozen=True)
class Threads:
    data: Data
    grid: Grid
    count: int

    def thread_count(self) -> int:
        return self.count

    def execute(self, tasks: dict[int, Task]) -> Iterator[tuple[int, CandidateScores]]:
        cancelled = Event()
        with ThreadPoolExecutor(self.count) as pool:
            try:
                numbers = {
                    pool.submit(run_task, self.data, self.grid, t, cancelled): n for n, t in tasks.items()
                }
                for future in as_completed(numbers):
                    yield numbers[future], future.result()
            finally:
                cancelled.set()
                pool.shutdown(cancel_futures=True)
