from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import widefold


def check(
    workflow: Annotated[Path, Argument(help="A workflow file.")],
    matrix: Annotated[Path | None, Option(help="Check this matrix instead of the workflow's.")] = None,
    samples: Annotated[Path | None, Option(help="Check this sample sheet instead of the workflow's.")] = None,
) -> None:
    """Read and audit a workflow's data and show its plan, with the time and memory that it needs."""
    from widefold.engine.check import check_workflow
    from widefold.study.reading import Given
    from widefold.workflow.loading import read_workflow, with_files

    plugins = widefold.Plugins()
    chosen = with_files(read_workflow(workflow, plugins), matrix=matrix, samples=samples)
    for paragraph in check_workflow(chosen, plugins, Given()):
        print(paragraph, end="\n\n", flush=True)
    print("Nothing was written. `widefold run` runs this plan.")
