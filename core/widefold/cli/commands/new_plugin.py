from pathlib import Path
from typing import Annotated

from typer import Argument


def new_plugin(name: Annotated[str, Argument(help="Names the folder, and the method screen.NAME.")]) -> None:
    """Write an installable, tested example plugin into ./NAME."""
    from widefold.scaffold.plugin import write_plugin

    print("Wrote", *write_plugin(name, Path()), sep="\n  ")
    print("Next:", f'pip install --editable "./{name}[test]"', f"pytest {name}", sep="\n  ")
    print(f"  widefold methods screen.{name}")
