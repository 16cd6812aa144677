from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import widefold


def track(
    folder: Annotated[Path, Argument(help="A finished run's folder.")],
    experiment: Annotated[str | None, Option(help="The MLflow experiment. Default: the run's own.")] = None,
    run_name: Annotated[str | None, Option(help="The name in MLflow. Default: the run's own.")] = None,
) -> None:
    """Log a finished run to MLflow."""
    from widefold.hooks import widefold_track_folder

    if not widefold.read_summary(folder).complete:
        raise widefold.InputError(
            f"the run in {folder} is unfinished. Finish it with `widefold run --resume`."
        )
    logged = widefold.Plugins().collect(
        widefold_track_folder, folder=folder, experiment=experiment, run_name=run_name
    )
    print(*logged, sep="\n")
