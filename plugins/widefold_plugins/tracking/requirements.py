"""The packages that must be installed wherever a logged model is loaded."""

from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import entry_points

from widefold import InputError, Plugins


def distributions_of(method_names: Iterable[str], plugins: Plugins) -> list[str]:
    """The names of widefold and of the plugins that offer these methods."""
    packages = set()
    for name in method_names:
        # A run can be logged from a machine that lacks one of its plugins.
        with suppress(InputError):
            packages.add(plugins.method(name).__module__.partition(".")[0])
    points = [point for point in entry_points(group="widefold") if point.module.partition(".")[0] in packages]
    return list(dict.fromkeys(["widefold", *(point.dist.name for point in points if point.dist)]))
