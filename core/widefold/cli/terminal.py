"""The observer that shows a run's progress, then its results."""

import sys
import time
from datetime import timedelta

from widefold.cli.display import display
from widefold.hooks import Progress
from widefold.plugins.markers import hook
from widefold.results.results import Results

SHORTEST_PAUSE, LONGEST_PAUSE = 10, 300


class Terminal:
    def __init__(self) -> None:
        self._meter = _Bar() if sys.stderr.isatty() else _Lines()

    @hook
    def widefold_progress(self, progress: Progress) -> None:
        self._meter.show(progress)

    @hook
    def widefold_run_failed(self) -> None:
        self._meter.stop()

    @hook
    def widefold_run_finished(self, results: Results) -> None:
        self._meter.stop()
        print(display(results), flush=True)


class _Bar:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress as Bar

        self._bar = Bar(*Bar.get_default_columns(), "left", console=Console(stderr=True), transient=True)

    def show(self, progress: Progress) -> None:
        self._bar.start()
        if [task.description for task in self._bar.tasks] != [progress.phase]:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(progress.phase, total=1)
        self._bar.update(self._bar.task_ids[0], completed=progress.done)

    def stop(self) -> None:
        self._bar.stop()


class _Lines:
    """For output that goes to a file. The longer the run, the more seconds pass between lines."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._due: float = SHORTEST_PAUSE

    def show(self, progress: Progress) -> None:
        if (elapsed := time.monotonic() - self._started) >= self._due:
            self._due = elapsed + min(max(elapsed / 4, SHORTEST_PAUSE), LONGEST_PAUSE)
            clock = timedelta(seconds=round(elapsed))
            print(f"{clock} {progress.phase}: {progress.done:.0%}", file=sys.stderr, flush=True)

    def stop(self) -> None:
        pass
