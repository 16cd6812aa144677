"""Writes the report into the folder of every run that has one."""

from typing import TYPE_CHECKING

from widefold import hook

if TYPE_CHECKING:
    from widefold import Evaluation, Plugins, Results


@hook
def widefold_write_files(results: "Results", plugins: "Plugins") -> None:
    assert results.folder
    # Every command loads this module, and most write no report.
    from widefold import whole_file
    from widefold_plugins.report.page import page

    html = page(results, plugins)
    with whole_file(results.folder / "report.html") as file:
        file.write(html.encode())


@hook
def widefold_evaluation_finished(evaluation: "Evaluation") -> None:
    from widefold import whole_file
    from widefold_plugins.report.evaluation import evaluation_page

    if evaluation.folder:
        with whole_file(evaluation.folder / "report.html") as file:
            file.write(evaluation_page(evaluation).encode())
