"""Hands tasks to threads or to a cluster. What a task gives does not depend on where it runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from widefold.data.data import Data
from widefold.engine.checkpoint import Checkpoint
from widefold.engine.grid import Grid
from widefold.engine.scores import CandidateScores
from widefold.engine.task import Task
from widefold.stages.caller import Caller

Report = Callable[[float], None]
"""Told what share of some work is done."""

# Looped methods gain nothing from long stacks, and short tasks lose less to an interruption.
PIECES_OF_LOOPED_TASK = 4


def part_of(report: Report, start: float, share: float) -> Report:
    return lambda done: report(start + share * done)


class Executor(Protocol):
    def thread_count(self) -> int: ...

    def execute(self, tasks: dict[int, Task]) -> Iterator[tuple[int, CandidateScores]]:
        """Each task's number and scores, as they finish."""


@dataclass(frozen=True)
class Workers:
    data: Data
    grid: Grid
    caller: Caller
    executor: Executor
    checkpoint: Checkpoint

    def run(self, tasks: Sequence[Task], report: Report) -> list[CandidateScores]:
        """What each task gives. Stacks are cut up if there are fewer tasks than threads."""
        if not tasks:
            return []
        fewest = 1 if self.grid.stacks else PIECES_OF_LOOPED_TASK
        pieces = [
            self._cut(task, max(math.ceil(self.executor.thread_count() / len(tasks)), fewest))
            for task in tasks
        ]
        flat = dict(enumerate(piece for parts in pieces for piece in parts))
        scored = {number: scores for number, task in flat.items() if (scores := self.checkpoint.recall(task))}
        for number, scores in self.executor.execute({n: task for n, task in flat.items() if n not in scored}):
            scored[number] = scores
            self.checkpoint.keep(flat[number], scores)
            self.caller.add(scores.seconds)
            report(len(scored) / len(flat))
        in_order = (scored[number] for number in flat)
        return [CandidateScores.joined([next(in_order) for _ in parts]) for parts in pieces]

    def _cut(self, task: Task, most: int) -> list[Task]:
        length = self.grid.block * math.ceil(len(task.labels) / (self.grid.block * most))
        parts = [slice(start, start + length) for start in range(0, len(task.labels), length)]
        return list(map(task.part, parts))
