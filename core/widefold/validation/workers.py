"""Runs tasks on threads. What a task gives does not depend on how many there are."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

import numpy as np

from widefold.calls import Calls
from widefold.data import Data
from widefold.validation.grid import Grid
from widefold.validation.task import BLOCK, Outcome, Task, run_task

Report = Callable[[float], None]
"""Told what share of some work is done."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, data: Data, grid: Grid, count: int, calls: Calls) -> None:
        self.data, self.grid, self.count, self.calls = data, grid, count, calls

    def run(self, tasks: Sequence[Task], report: Report) -> list[Outcome]:
        """The outcome of each task. Stacks are cut up if there are fewer tasks than workers."""
        pieces = [_cut(task, math.ceil(self.count / len(tasks))) for task in tasks]
        flat = [piece for parts in pieces for piece in parts]
        outcomes: dict[int, Outcome] = {}
        for number, outcome in self._execute(flat):
            outcomes[number] = outcome
            self.calls.add(outcome.seconds)
            report(len(outcomes) / len(flat))
        in_order = (outcomes[number] for number in range(len(flat)))
        return [_joined([next(in_order) for _ in parts]) for parts in pieces]

    def _execute(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Outcome]]:
        """Each task's number and outcome, as they finish."""
        pool = ThreadPoolExecutor(self.count)
        try:
            numbers = {pool.submit(run_task, self.data, self.grid, task): at for at, task in enumerate(tasks)}
            for future in as_completed(numbers):
                yield numbers[future], future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _cut(task: Task, most: int) -> list[Task]:
    length = BLOCK * math.ceil(len(task.labels) / (BLOCK * most))
    parts = [slice(start, start + length) for start in range(0, len(task.labels), length)]
    return [replace(task, labels=task.labels[part], wanted=task.wanted[:, part]) for part in parts]


def _joined(parts: list[Outcome]) -> Outcome:
    if len(parts) == 1:
        return parts[0]
    scores = np.concatenate([part.scores for part in parts], axis=1)
    return replace(parts[0], scores=scores, widths=np.concatenate([part.widths for part in parts], axis=1))
