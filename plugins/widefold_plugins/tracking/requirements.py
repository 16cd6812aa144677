"""The packages that must be installed wherever a logged model is loaded."""

import json
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import Distribution, distribution, entry_points

from widefold import InputError, Plugins


def requirements(method_names: Iterable[str]) -> list[str]:
    """widefold and the plugins that offer these methods, as lines for pip."""
    plugins, packages = Plugins(), set()
    for name in method_names:
        # A run can be logged from a machine that lacks one of its plugins.
        with suppress(InputError):
            packages.add(_package(plugins.method(name).__module__))
    offering = [p.dist for p in entry_points(group="widefold") if p.dist and _package(p.module) in packages]
    return list(dict.fromkeys(map(_as_installed, [distribution("widefold"), *offering])))


def _package(module: str) -> str:
    return module.partition(".")[0]


def _as_installed(package: Distribution) -> str:
    """One that came from a folder or a repository may share its name with a stranger's on an index."""
    if (recorded := package.read_text("direct_url.json")) is None:
        return f"{package.name}=={package.version}"
    origin = json.loads(recorded)
    url = origin["url"]
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"{package.name} @ {url}"
