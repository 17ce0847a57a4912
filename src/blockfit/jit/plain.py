"""Compiling and caching on numba's public interface alone, for any of its releases."""

import contextlib
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from blockfit.clock import off_the_clock
from blockfit.jit.cache import announce_compiling, digest, report_miss, variant, version

# Left unsaid, `forceinline` would be inherited from the caller.
HELPER_OPTIONS = NOINLINE_OPTIONS = {"error_model": "numpy", "forceinline": False}
_compiling = threading.Lock()


def helper(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    @wraps(function)
    def refuse(*_: Any) -> None:
        raise TypeError(f"Only kernels can call {function.__name__}.")

    overload(refuse, jit_options=options, strict=False)(lambda *_, **__: function)
    return refuse


def kernel(function: Callable[..., Any]) -> Any:
    """numba names its files after the function, so each variant is a function of its own."""
    variants: dict[Any, Any] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        key = _fingerprint(arguments)
        if key not in variants:
            with off_the_clock(), _compiling:
                variants[key] = _load_or_compile(function, tuple(map(numba.typeof, arguments)))
        return variants[key](*arguments)

    overload(call, jit_options=HELPER_OPTIONS, strict=False)(lambda *_: function)
    return call


def _fingerprint(value: Any) -> Any:
    """Differs wherever `numba.typeof` does, in a tenth of its time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_fingerprint, value)) if isinstance(value, tuple) else type(value)


@cache
def _load_or_compile(function: Callable[..., Any], argument_types: tuple[Any, ...]) -> Any:
    prefix = f"{function.__name__}_{variant(argument_types)}"
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    renamed.__qualname__ = f"{prefix}_{version(function)}"
    try:
        dispatcher = numba.njit(nogil=True, cache=True, **HELPER_OPTIONS)(renamed)
    except RuntimeError:  # no folder is writable, so every process compiles
        announce_compiling()
        return numba.njit([argument_types], nogil=True, **HELPER_OPTIONS)(function)
    folder = Path(dispatcher.stats.cache_path)
    seal = folder / f"{renamed.__qualname__}.seal"

    def checksum() -> str:
        files = sorted(folder.glob(f"*.{renamed.__qualname__}-*.nb[ic]"))
        return digest(b"".join(path.read_bytes() for path in files))

    # Damaged machine code would load, and then crash or give wrong answers.
    with contextlib.suppress(OSError):
        if not seal.exists() or seal.read_bytes() != checksum().encode():
            report_miss(function)
            for path in folder.glob(f"*{prefix}_*"):
                path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # a full disk costs the cache, not the answer
        dispatcher.compile(argument_types)
        if dispatcher.stats.cache_misses:
            seal.write_text(checksum())
    return dispatcher
