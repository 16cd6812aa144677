"""Finds the installed plugins and their methods, and calls their hooks through pluggy."""

import logging
import pkgutil
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from importlib.metadata import entry_points
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

import pluggy

from widefold.errors import InputError, PluginError, listed, suggestion
from widefold.plugins.markers import PROJECT, LazyMethod, specification
from widefold.stages.method import Method

logger = logging.getLogger("widefold")

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@specification
def widefold_methods() -> Iterable[type[Method] | LazyMethod]:
    """The methods that this plugin offers. Called once, before a workflow is read."""
    raise NotImplementedError


class Plugins:
    """The plugins under the entry-point group `widefold`, and any objects given besides.

    An entry point names a module, or a class of which each run gets an instance. A hook is called by
    giving its specification, which the layer that calls it holds, and its arguments by name.
    """

    def __init__(self, extra: Iterable[object] = (), without: Collection[str] = ()) -> None:
        self._plugins: list[object] = []
        self._managers: dict[str, pluggy.PluginManager] = {}
        self._methods: dict[str, type[Method] | LazyMethod] = {}
        self.failures: dict[str, str] = {}
        """The plugins that could not be loaded, each with its error."""

        for point in entry_points(group=PROJECT):
            if point.name not in without:
                try:
                    loaded = point.load()
                    self._add(loaded() if isinstance(loaded, type) else loaded)
                except Exception as error:
                    self.failures[f"{point.name} ({point.value})"] = f"{type(error).__name__}: {error}"
        for plugin in extra:
            self._add(plugin)

    def _add(self, plugin: object) -> None:
        if any(plugin is added for added in self._plugins):
            return
        (manager := _manager_of(widefold_methods)).register(plugin)
        offered = [method for offer in manager.hook.widefold_methods() for method in offer]
        if taken := [method.name for method in offered if method.name in self._methods]:
            raise ValueError(f"another plugin already offers {listed(taken)}")
        self._methods |= {method.name: method for method in offered}
        self._plugins.append(plugin)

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

    def collect(
        self, hook: Callable[Arguments, Answer], *_: Arguments.args, **given: Arguments.kwargs
    ) -> list[Answer]:
        """Each plugin's answer to a hook."""
        return self._call(hook, given)

    def first(
        self, hook: Callable[Arguments, Answer | None], *_: Arguments.args, **given: Arguments.kwargs
    ) -> Answer | None:
        """The first answer to a hook that is specified with `firstresult`."""
        return self._call(hook, given)

    def each(
        self, hook: Callable[Arguments, Answer], *_: Arguments.args, **given: Arguments.kwargs
    ) -> Iterator[tuple[str, Callable[[], list[Answer]]]]:
        """Each plugin's name and a call of the hook on it alone, so that one can fail and the rest go on."""
        manager = self._manager(hook)
        for offer in reversed(getattr(manager.hook, hook.__name__).get_hookimpls()):
            others = [plugin for plugin in self._plugins if plugin is not offer.plugin]
            yield offer.plugin_name, partial(manager.subset_hook_caller(hook.__name__, others), **given)

    def notify(self, hook: Callable[Arguments, None], *_: Arguments.args, **given: Arguments.kwargs) -> None:
        """Call each observer of a hook. One's failure spares the others."""
        for name, call in self.each(hook, *_, **given):
            try:
                call()
            except Exception as error:
                logger.warning("The plugin %s failed in %s: %r", name, hook.__name__, error)

    def _call(self, hook: Callable[..., Any], given: dict[str, Any]) -> Any:
        caller = getattr(self._manager(hook).hook, hook.__name__)
        try:
            return caller(**given)
        except (InputError, PluginError, MemoryError):
            raise
        except Exception as error:
            raise PluginError(
                f"the plugin {_culprit(error, caller)} failed in {hook.__name__}: {error!r}"
            ) from error

    def _manager(self, hook: Callable[..., Any]) -> pluggy.PluginManager:
        if hook.__name__ not in self._managers:
            manager = self._managers[hook.__name__] = _manager_of(hook)
            for plugin in self._plugins:
                try:
                    manager.register(plugin)
                except pluggy.PluginValidationError as error:
                    manager.unregister(plugin)
                    logger.warning("A plugin is passed over in %s: %s", hook.__name__, error)
        return self._managers[hook.__name__]


def _manager_of(hook: Callable[..., Any]) -> pluggy.PluginManager:
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(SimpleNamespace(**{hook.__name__: hook}))  # type: ignore[arg-type]
    return manager


def _culprit(error: Exception, caller: pluggy.HookCaller) -> str:
    """The plugin whose implementation the error passed through."""
    passed = {frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)}
    offers = caller.get_hookimpls()
    return next((one.plugin_name for one in offers if getattr(one.function, "__code__", None) in passed), "?")
