"""The one way that methods compile their inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function with numba: serial, cached on disk, and free of the GIL.

    Sums may be reordered so that they vectorize; NaN and infinity keep their meaning, and division
    by zero gives them as in numpy. numba's cache notices edits only to a kernel's own file, so a
    kernel calls no kernel from another file.
    """
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
    return cast(Function, compile_(function))
