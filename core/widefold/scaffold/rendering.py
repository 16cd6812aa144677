"""Fills in the templates, and writes files that did not exist."""

import json
import re
import textwrap
from pathlib import Path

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


def _assigned(key: str, value: object) -> str:
    """A line of TOML. A table's entries get dotted keys."""
    if isinstance(value, dict):
        names = {name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name): name for name in value}
        return "\n".join(_assigned(f"{key}.{written}", value[name]) for written, name in names.items())
    return f"{key} = {_toml(value)}"


def _toml(value: object) -> str:
    """JSON spells text, numbers, truth values and lists of them as TOML does, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
