"""How kernels are compiled, and cached on disk."""

import gc
import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from numba import njit, typeof
from numba.extending import register_jitable

_CONFIG: Any = numba.config  # It gets its attributes at run time.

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


def _digest_sources() -> str:
    """Digest every file that compiled code or its constants may come from."""
    sources = list(files("marginensemble._trees.kernels").iterdir())
    for source in files("marginensemble._trees").iterdir():
        if source.name == "layout.py":
            sources.append(source)
    digest = hashlib.sha256(str(_CONFIG.BOUNDSCHECK).encode())
    for source in sorted(sources, key=lambda source: source.name):
        if source.name.endswith(".py"):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


_DIGEST = _digest_sources()
_COMPILING = Lock()


@contextmanager
def _no_collection() -> Iterator[None]:
    """Pause the search for cycles, which takes a seventh of the compiler's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Kernel:
    """A function that Python calls, compiled or read from the cache on first use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # numba names its cache files after the function, and notices an edit only in
        # the function's own file. With this name, other sources mean other files.
        function.__qualname__ += f"_{_DIGEST}"
        self.function = function
        self.dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self.dispatcher is None:
            in_order = inspect.signature(self.function).bind(*arguments, **named).args
            with _COMPILING, _no_collection():
                self.dispatcher = self.dispatcher or self._compile(in_order)
        return self.dispatcher(*arguments, **named)

    def _compile(self, arguments: tuple) -> Any:
        if _CONFIG.DISABLE_JIT:
            raise RuntimeError(
                "marginensemble's trees need numba's compiler, which NUMBA_DISABLE_JIT "
                "turns off. Unset that variable."
            )
        signature = tuple(typeof(argument) for argument in arguments)
        # numba raises RuntimeError if it finds no folder to write to.
        with suppress(RuntimeError, OSError):
            cached = njit(cache=True, **_OPTIONS)(self.function)
            try:
                cached.compile(signature)
            except (EOFError, pickle.UnpicklingError, ValueError):
                cached.recompile()  # This forgets the damaged files.
                cached.compile(signature)
            return cached
        return njit(**_OPTIONS)(self.function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, cached on disk where that is possible."""
    return cast(Function, Kernel(function))


def step(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
