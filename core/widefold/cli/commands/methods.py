from typing import Annotated

from typer import Argument, Option


def methods(
    name: Annotated[str | None, Argument(help="A method, such as screen.mv.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the whole reference as Markdown.")] = False,
) -> None:
    """List the methods, or show one method's parameters and advice."""
    from widefold.cli.catalogue import describe, overview, reference
    from widefold.plugins.manager import Plugins

    plugins = Plugins()
    print(describe(plugins.method(name)) if name else reference(plugins) if markdown else overview(plugins))
