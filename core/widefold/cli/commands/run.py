from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import widefold


def run(
    workflow: Annotated[Path, Argument(help="A workflow file.")],
    out: Annotated[
        Path | None, Option(help="A new folder for the results. Default: one under runs/.")
    ] = None,
    matrix: Annotated[Path | None, Option(help="Use this matrix instead of the workflow's.")] = None,
    samples: Annotated[Path | None, Option(help="Use this sample sheet instead of the workflow's.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Threads. Default: one for each core.")] = None,
    track: Annotated[bool, Option(help="Log the run to MLflow.")] = True,
) -> None:
    """Run a workflow: validate it, refit it on all samples, and write the results."""
    from widefold.cli.terminal import Terminal

    widefold.run(
        workflow,
        matrix=matrix,
        samples=samples,
        out=out,
        save=True,
        jobs=jobs,
        track=track,
        plugins=[Terminal()],
    )
