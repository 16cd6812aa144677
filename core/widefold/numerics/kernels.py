"""The one way that methods compile their inner loops."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
FAST_MATH = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a function with numba: serial, cached on disk, and free of the GIL.

    Sums may be reordered so that they vectorize; NaN and infinity keep their meaning, and division
    by zero gives them as in numpy. numba's cache notices edits only to a kernel's own file, so a
    kernel calls no kernel from another file.
    """
    # Without inlining, a freshly compiled caller and its cached copy round differently.
    compiled = numba.njit(nogil=True, forceinline=True, error_model="numpy", fastmath=FAST_MATH)(function)
    # With nowhere to write, such as a read-only install and home, each run compiles anew.
    with suppress(RuntimeError):
        compiled._cache = _ExpendableCache(function)
    return cast(Function, compiled)


class _ExpendableCache(FunctionCache):  # type: ignore[misc]
    """A damaged file or a full disk costs a compilation. numba's own cache would stop the run."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # Unpickling may raise anything. An empty index lets the new compilation be saved.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains the wait, once."""

    announced = False

    def on_start(self, _: object) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger("widefold").info(
                "Compiling the kernels of these methods. Later runs reuse them."
            )

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
