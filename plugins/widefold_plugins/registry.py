"""Offers the methods that registry.toml lists, without importing them."""

import tomllib
from pathlib import Path

from widefold import LazyMethod, hook

_PACKAGED = Path(__file__).with_name("registry.toml")
# A wheel holds a copy; an editable install reads the one at the project's root.
REGISTRY = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[2] / "registry.toml"


@hook
def widefold_methods() -> list[LazyMethod]:
    stages = tomllib.loads(REGISTRY.read_text(encoding="utf-8"))
    return [
        LazyMethod(f"{stage}.{name}", target) for stage in stages for name, target in stages[stage].items()
    ]
