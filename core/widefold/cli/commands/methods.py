from typing import Annotated

from typer import Argument


def methods(name: Annotated[str | None, Argument(help="A method, such as screen.mv.")] = None) -> None:
    """List the methods, or show one method's parameters and advice."""
    from widefold.cli.catalogue import describe, overview
    from widefold.plugins import Plugins

    plugins = Plugins()
    print(describe(plugins.method(name)) if name else overview(plugins))
