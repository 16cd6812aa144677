"""The typer application."""

import pkgutil
from typing import Annotated

import typer
from typer import Option

from widefold.cli import commands
from widefold.version import __version__

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"widefold {__version__}")
        raise typer.Exit


@app.callback()
def _widefold(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Honestly validated signatures and classifiers for data with far more features than samples."""


for module in pkgutil.iter_modules(commands.__path__):
    app.command()(pkgutil.resolve_name(f"{commands.__name__}.{module.name}:{module.name}"))
