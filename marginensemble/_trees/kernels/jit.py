"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without numba's runtime. Its atomic
# reference counts would cost more than the work in a small node, and would make
# threads fight over every array that they share.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,  # wrappers that nothing calls take seconds to compile
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, cached on disk where that is possible."""
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no folder to write to
        return cast(Function, njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    options: dict[str, Any] = _OPTIONS | {
        "forceinline": True,
        "no_cpython_wrapper": True,
    }
    return cast(Function, njit(**options)(function))


def outline(function: Function) -> Function:
    """Paste a step into its one caller before compiling.

    Each level of steps compiles all that is below it again. For those at the top,
    that would be most of the time of a first fit.
    """
    return cast(Function, njit(inline="always", **_OPTIONS)(function))
