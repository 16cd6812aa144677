"""Writes an example plugin: an installable package with one screen and its test."""

import re
from importlib.util import find_spec
from pathlib import Path

from widefold.errors import InputError
from widefold.plugins.manager import Plugins
from widefold.scaffold.rendering import render, write_new

NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")


def write_plugin(name: str, parent: Path) -> list[Path]:
    """The files of a new folder `name` in `parent`."""
    if not NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a plugin. Use letters, digits and single _ or -, and start with a letter."
        )
    folder, module = parent / name, f"widefold_{name.lower().replace('-', '_')}"
    if folder.exists():
        raise InputError(f"{folder} exists already, and is never overwritten. Choose another name.")
    if f"screen.{name.lower()}" in map(str.lower, Plugins().method_names()) or find_spec(module):
        raise InputError(f"screen.{name} or the module {module} is installed already. Choose another name.")
    files = {
        "pyproject.toml": folder / "pyproject.toml",
        "README.md": folder / "README.md",
        "method.py": folder / f"{module}.py",
        "test.py": folder / "tests" / f"test_{module.removeprefix('widefold_')}.py",
    }
    for template, path in files.items():
        write_new(path, render(f"plugin/{template}", name=name, module=module))
    return list(files.values())
