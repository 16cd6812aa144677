"""Writes the report into the folder of every run that has one."""

from typing import TYPE_CHECKING

from widefold import hook

if TYPE_CHECKING:
    from widefold import Plugins, Results


@hook
def widefold_write_files(results: "Results", plugins: "Plugins") -> None:
    assert results.folder
    # Every command loads this module, and most write no report.
    from widefold import whole_file
    from widefold_plugins.report.page import page

    html = page(results, plugins)
    with whole_file(results.folder / "report.html") as file:
        file.write(html.encode())
