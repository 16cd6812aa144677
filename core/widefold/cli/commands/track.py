from pathlib import Path
from typing import Annotated

from typer import Argument

import widefold


def track(folder: Annotated[Path, Argument(help="A finished run's folder.")]) -> None:
    """Log a finished run to MLflow."""
    from widefold.plugins import Plugins

    if not (folder / "summary.json").is_file():
        raise widefold.InputError(f"{folder} holds no summary.json. Give the folder that a run wrote.")
    print(*Plugins().collect("widefold_track", folder=folder), sep="\n")
