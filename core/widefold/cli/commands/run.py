import os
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
    scheduler: Annotated[
        str | None, Option(help="Run the folds on the Dask cluster at this address.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Finish an interrupted run.")] = False,
    track: Annotated[bool, Option(help="Log the run to MLflow.")] = True,
    experiment: Annotated[str | None, Option(help="The MLflow experiment. Default: widefold.")] = None,
    run_name: Annotated[str | None, Option(help="The run's name in MLflow. Default: the workflow's.")] = None,
) -> None:
    """Run a workflow: validate it, refit it on all samples, and write the results."""
    # A run gives BLAS one thread. Unless told before numpy loads, it starts one for each core, and they spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from widefold.cli.terminal import Terminal
    from widefold.engine.run import AlreadyFinished

    try:
        widefold.run(
            workflow,
            matrix=matrix,
            samples=samples,
            out=out,
            save=True,
            jobs=jobs,
            scheduler=scheduler,
            resume=resume,
            track=track,
            experiment=experiment,
            run_name=run_name,
            plugins=[Terminal()],
        )
    except AlreadyFinished as finished:
        print(finished)
