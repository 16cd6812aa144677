"""The observer that shows a run's progress, then its results."""

import sys
from typing import TYPE_CHECKING

from widefold.cli.display import display
from widefold.hooks import Progress
from widefold.plugins.markers import hook
from widefold.results.results import Results

if TYPE_CHECKING:
    import rich.progress


class Terminal:
    def __init__(self) -> None:
        self._bar = _progress_bar() if sys.stderr.isatty() else None

    @hook
    def widefold_progress(self, progress: Progress) -> None:
        if self._bar is None:
            return
        self._bar.start()
        if [task.description for task in self._bar.tasks] != [progress.phase]:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(progress.phase, total=1)
        self._bar.update(self._bar.task_ids[0], completed=progress.done)

    @hook
    def widefold_run_failed(self) -> None:
        if self._bar:
            self._bar.stop()

    @hook
    def widefold_run_finished(self, results: Results) -> None:
        if self._bar:
            self._bar.stop()
        print(display(results), flush=True)


def _progress_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import Progress as Bar

    return Bar(*Bar.get_default_columns(), "left", console=Console(stderr=True), transient=True)
