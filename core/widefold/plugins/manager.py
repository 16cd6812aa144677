"""Finds the installed plugins, their methods, and their observers."""

import logging
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import pluggy

from widefold.errors import InputError, PluginError, listed, suggestion
from widefold.hooks import Hooks, LazyMethod
from widefold.stages.method import Method

logger = logging.getLogger("widefold")


class Plugins:
    """The plugins under the entry-point group `widefold`, and any objects given besides.

    An entry point names a module, or a class of which each run gets an instance.
    """

    def __init__(self, extra: Iterable[object] = (), without: Collection[str] = ()) -> None:
        self._manager = pluggy.PluginManager("widefold")
        self._manager.add_hookspecs(Hooks)
        self._methods: dict[str, type[Method] | LazyMethod] = {}
        self.failures: dict[str, str] = {}
        """The plugins that could not be loaded, each with its error."""

        for point in entry_points(group="widefold"):
            if point.name not in without:
                try:
                    loaded = point.load()
                    self._add(loaded() if isinstance(loaded, type) else loaded)
                except Exception as error:
                    self.failures[f"{point.name} ({point.value})"] = f"{type(error).__name__}: {error}"
        for plugin in extra:
            self._add(plugin)

    def _add(self, plugin: object) -> None:
        if self._manager.is_registered(plugin):
            return
        self._manager.register(plugin)
        for offer in self._manager.hook.widefold_methods.get_hookimpls():
            if offer.plugin is plugin:
                offered: list[type[Method] | LazyMethod] = list(offer.function())  # type: ignore[call-overload]
                if taken := [method.name for method in offered if method.name in self._methods]:
                    raise ValueError(f"another plugin already offers {listed(taken)}")
                self._methods |= {method.name: method for method in offered}

    def method_names(self) -> list[str]:
        return list(self._methods)

    def method(self, name: str) -> type[Method]:
        """The method of this name, in any letter case."""
        method = self._methods.get(name) or self._methods.get(name.strip().lower())
        if method is None:
            raise InputError(self._unknown(name))
        if not isinstance(method, LazyMethod):
            return method
        try:
            return pkgutil.resolve_name(method.target)
        except Exception as error:
            raise InputError(f"{name} could not be imported ({error}). Reinstall its plugin.") from error

    def _unknown(self, name: str) -> str:
        stage = name.partition(".")[0]
        siblings = [known for known in self._methods if known.startswith(f"{stage}.")]
        choices = f"The {stage} methods are {listed(siblings, 20)}" if siblings else "See `widefold methods`"
        broken = f" These plugins failed to load: {listed(self.failures)}." if self.failures else ""
        namesakes = [known for known in self._methods if known.partition(".")[2] == name.strip().lower()]
        hint = f" Did you mean one of {listed(namesakes)}?" if len(namesakes) > 1 else ""
        hint = hint or suggestion(namesakes[0] if namesakes else name, self._methods)
        return f"there is no method {name!r}.{hint} {choices}.{broken}"

    def collect(self, event: str, **arguments: object) -> list[Any]:
        """Each plugin's answer to a hook."""
        return getattr(self._manager.hook, event)(**arguments)

    def first(self, event: str, **arguments: object) -> Any:
        """The first answer that a plugin gives to a hook, or None."""
        for name, call in self.calls(event, **arguments):
            try:
                if (answer := call()) is not None:
                    return answer
            except (InputError, MemoryError):
                raise
            except Exception as error:
                raise PluginError(f"the plugin {name} failed in {event}: {error!r}") from error
        return None

    def calls(self, event: str, **arguments: object) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Each plugin's name and its call of a hook, in pluggy's order, so that each can fail alone."""
        for plugin in reversed(getattr(self._manager.hook, event).get_hookimpls()):
            yield plugin.plugin_name, partial(plugin.function, *(arguments[name] for name in plugin.argnames))

    def notify(self, event: str, **arguments: object) -> None:
        """Call each observer of a hook. One's failure spares the others."""
        for name, call in self.calls(event, **arguments):
            try:
                call()
            except Exception as error:
                logger.warning("The plugin %s failed in %s: %r", name, event, error)
