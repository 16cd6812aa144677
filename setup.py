"""Carries registry.toml from the project's root into the wheel, which package data cannot do."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithRegistry(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file("registry.toml", str(Path(self.build_lib, "widefold_plugins", "registry.toml")))


# Naming the command in pyproject.toml would drop those of setuptools-rust, and with them the core.
setup(cmdclass={"build_py": BuildWithRegistry}, options={"bdist_wheel": {"py_limited_api": "cp311"}})
