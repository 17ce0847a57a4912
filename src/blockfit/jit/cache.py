"""Names for cached kernels, under which old code is never found.

numba watches only the kernel's own file, and it numbers the code for all signatures and versions
in one index, so a parallel or failed write can leave one's code under another's entry. So each of
our files is named after everything that went into it.
"""

import contextlib
import hashlib
import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding

from blockfit.jit import EXTENDED

Watcher = Callable[[Callable[..., Any]], None]
_watchers: list[Watcher] = []


def variant(argument_types: tuple[Any, ...]) -> str:
    """Stands for the argument types, the processor and the compiler. Variants exist together."""
    processor = binding.get_host_cpu_name(), numba.config.CPU_NAME, numba.config.CPU_FEATURES
    compiler = numba.__version__, EXTENDED, numba.config.BOUNDSCHECK
    return digest(repr((list(map(layout, argument_types)), processor, compiler)).encode())


@cache
def version(function: Callable[..., Any]) -> str:
    """Stands for the source. A new version of a variant replaces the old one."""
    # Kernels use this package without naming it: the compiler's options, and operators.
    parts = {*map(_source, Path(__file__).parent.glob("*.py")), *_ingredients(function, set())}
    return digest("\n".join(sorted(parts)).encode())


def layout(numba_type: Any) -> str:
    """A type's name, with the names of its fields, which numba leaves out."""
    if not isinstance(numba_type, numba.types.BaseTuple):
        return str(numba_type)
    name = getattr(numba_type, "instance_class", tuple).__name__
    return f"{name}{getattr(numba_type, 'fields', '')}({', '.join(map(layout, numba_type))})"


def _ingredients(function: Callable[..., Any], seen: set[Any]) -> Iterator[str]:
    """The sources of a function and of all that it calls, and the constants that they read."""
    seen.add(function)
    yield _source(Path(function.__code__.co_filename))
    names, scope = function.__code__.co_names, function.__globals__
    package = function.__module__.partition(".")[0]
    modules = [each for each in map(scope.get, names) if isinstance(each, ModuleType)]
    for home in [scope, *(vars(each) for each in modules if each.__name__.startswith(package))]:
        for name in home.keys() & names:
            value = home[name]
            callee = getattr(value, "__wrapped__", None)
            if isinstance(callee, FunctionType) and callee.__module__.startswith(package):
                yield from () if callee in seen else _ingredients(callee, seen)
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                yield f"{home['__name__']}.{name} = {np.asarray(value).tolist()}"


@cache
def _source(path: Path) -> str:
    return digest(path.read_bytes())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@contextlib.contextmanager
def watching_misses(watcher: Watcher) -> Iterator[None]:
    """It is called with each kernel's function that a writable cache turns out to lack."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def report_miss(function: Callable[..., Any]) -> None:
    announce_compiling()
    for watcher in tuple(_watchers):
        watcher(function)


@cache
def announce_compiling() -> None:
    logging.getLogger("blockfit").info(
        "Compiling for this kind of model. This happens once and takes some seconds."
    )
