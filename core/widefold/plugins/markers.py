"""What a plugin needs to join widefold, light enough for every command to import."""

from dataclasses import dataclass

import pluggy

PROJECT = "widefold"
hook = pluggy.HookimplMarker(PROJECT)
specification = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class LazyMethod:
    """A method that is imported only when a workflow uses it."""

    name: str
    target: str
    """`package.module:Class`"""
