"""Fills in the templates, and writes files that did not exist."""

import textwrap
from pathlib import Path

import tomlkit
from jinja2 import Environment, PackageLoader, StrictUndefined

from widefold.errors import InputError

WIDTH = 100


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("widefold.scaffold"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters |= {"comment": _comment, "assigned": _assigned}
    return environment.get_template(f"{template}.jinja").render(values)


def _comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "".join(f"# {line}\n" for line in textwrap.wrap(printable, WIDTH))


def _assigned(key: str, value: object, *outer: str) -> str:
    """A line of TOML. A table's entries get dotted keys."""
    if isinstance(value, dict):
        return "\n".join(_assigned(name, inner, *outer, key) for name, inner in value.items())
    return f"{tomlkit.key([*outer, key]).as_string()} = {tomlkit.item(value).as_string()}"


def write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
