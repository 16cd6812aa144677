"""Hands tasks to threads or to a cluster. What a task gives does not depend on where it runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from widefold.data.data import Data
from widefold.engine.grid import Grid
from widefold.engine.task import Outcome, Task
from widefold.stages.caller import Caller

Report = Callable[[float], None]
"""Told what share of some work is done."""

# Looped methods gain nothing from long stacks, and short tasks lose less to an interruption.
PIECES_OF_LOOPED_TASK = 4


class Executor(Protocol):
    def thread_count(self) -> int: ...

    def execute(self, tasks: dict[int, Task]) -> Iterator[tuple[int, Outcome]]:
        """Each task's number and outcome, as they finish."""


class Memory(Protocol):
    def recall(self, task: Task) -> Outcome | None: ...

    def keep(self, task: Task, outcome: Outcome) -> None: ...


@dataclass(frozen=True)
class Workers:
    data: Data
    grid: Grid
    caller: Caller
    executor: Executor
    memory: Memory

    def run(self, tasks: Sequence[Task], report: Report) -> list[Outcome]:
        """The outcome of each task. Stacks are cut up if there are fewer tasks than threads."""
        if not tasks:
            return []
        fewest = 1 if self.grid.stacks else PIECES_OF_LOOPED_TASK
        pieces = [
            self._cut(task, max(math.ceil(self.executor.thread_count() / len(tasks)), fewest))
            for task in tasks
        ]
        flat = dict(enumerate(piece for parts in pieces for piece in parts))
        outcomes = {number: outcome for number, task in flat.items() if (outcome := self.memory.recall(task))}
        for number, outcome in self.executor.execute(
            {n: task for n, task in flat.items() if n not in outcomes}
        ):
            outcomes[number] = outcome
            self.memory.keep(flat[number], outcome)
            self.caller.add(outcome.seconds)
            report(len(outcomes) / len(flat))
        in_order = (outcomes[number] for number in flat)
        return [_joined([next(in_order) for _ in parts]) for parts in pieces]

    def _cut(self, task: Task, most: int) -> list[Task]:
        length = self.grid.block * math.ceil(len(task.labels) / (self.grid.block * most))
        parts = [slice(start, start + length) for start in range(0, len(task.labels), length)]
        return [replace(task, labels=task.labels[part], wanted=task.wanted[:, part]) for part in parts]


def _joined(parts: list[Outcome]) -> Outcome:
    if len(parts) == 1:
        return parts[0]
    scores = np.concatenate([part.scores for part in parts], axis=1)
    return replace(parts[0], scores=scores, widths=np.concatenate([part.widths for part in parts], axis=1))
