import json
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
    try:
        complete = json.loads((folder / "summary.json").read_bytes())["complete"]
    except (OSError, ValueError, LookupError, TypeError):
        raise widefold.InputError(
            f"{folder} holds no run's summary.json. Give the folder that a run wrote."
        ) from None
    if not complete:
        raise widefold.InputError(
            f"the run in {folder} is unfinished. Finish it with `widefold run --resume`."
        )
    names = {"experiment": experiment, "run_name": run_name}
    print(*widefold.Plugins().collect("widefold_track_folder", folder=folder, **names), sep="\n")
