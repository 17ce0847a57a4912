"""How kernels are compiled and cached, and a clock that stands still meanwhile."""

import contextlib
import hashlib
import logging
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from blockfit.core.errors import InputError

log = logging.getLogger("blockfit")

if numba.config.DISABLE_JIT:
    raise InputError("blockfit's kernels run only compiled. Unset NUMBA_DISABLE_JIT.")

# Kernels allocate nothing: callers pass their work space in. Without numba's runtime they
# skip its reference counting, which would dominate small functions over tuples of arrays.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Unlinked(JITCodeLibrary):
    """LLVM code that is optimised and assembled only as part of the kernel that calls it.

    numba would do both for every function, each time with all that it calls.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _NeverInlined(_Unlinked):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)


class _StepCompiler(Compiler):
    library = _Unlinked

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _RoutineCompiler(_StepCompiler):
    library = _NeverInlined


# Left unsaid, `forceinline` would be inherited from whichever caller is compiled first.
STEP_OPTIONS = OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": _StepCompiler,
    "forceinline": False,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    # With no writable folder numba raises; such an install compiles in every process.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _PackageCache(function)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return _step(function)


def inline(function: Callable[..., Any]) -> Any:
    """A small `step`, merged into its callers so that no arrays are copied to call it."""
    return _step(function, forceinline=True)


def routine(function: Callable[..., Any]) -> Any:
    """A large `step`, never merged into its callers: LLVM can take minutes over the result."""
    return _step(function, pipeline_class=_RoutineCompiler)


def _step(function: Callable[..., Any], **options: Any) -> Any:
    """Left to itself, numba would compile it again for each constant that it is called with."""
    dispatcher = numba.njit(**STEP_OPTIONS | options)(function)
    typed_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: typed_call(
        tuple(map(numba.types.unliteral, arguments)), named
    )
    return dispatcher


class _PackageCache(FunctionCache):
    """numba's cache, made safe for edits to a kernel's callees and for parallel first runs.

    numba watches only the kernel's own file. It also numbers the files of all signatures in one
    index, so two processes that compile at once can file one's code under the other's types.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.folders = Path(function.__code__.co_filename).parent, Path(__file__).parent

    def _open(self, signature: Any, codegen: Any) -> None:
        key = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        name, stamp = f"{self._impl.filename_base}-{key}", tuple(map(_stamp, self.folders))
        self._cache_file = IndexDataCacheFile(self._cache_path, name, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._open(signature, context.codegen())
        compiled = None
        # numba would first load all that it needs to compile: a quarter of a warm command's time.
        with contextlib.suppress(OSError):
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._open(signature, compiled.codegen)
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the answer
            super().save_overload(signature, compiled)


@cache
def _stamp(folder: Path) -> tuple[bytes, ...]:
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    markers = (b"@kernel", b"@step", b"@routine", b"@inline", b"@intrinsic")
    compiled = (source for source in sources if any(marker in source for marker in markers))
    return tuple(hashlib.sha256(source).digest() for source in compiled)


@cache
def _announce() -> None:
    log.info("Compiling for this kind of model. This happens once and takes some seconds.")


class _Pauses(event.Listener):
    """Adds up the time during which any thread compiles or loads libraries."""

    def __init__(self) -> None:
        self.waiting: list[None] = []
        self.total_and_start: tuple[float, float | None] = (0.0, None)

    def on_start(self, _: Any) -> None:
        self.waiting.append(None)
        total, start = self.total_and_start
        if start is None:
            self.total_and_start = (total, time.perf_counter())

    def on_end(self, _: Any) -> None:
        self.waiting.pop()
        total, start = self.total_and_start
        if not self.waiting and start is not None:
            self.total_and_start = (total + time.perf_counter() - start, None)


_pauses = _Pauses()
event.register("numba:compiler_lock", _pauses)


def clock() -> float:
    """Seconds, not counting compilation, so that time limits mean the same on a first run."""
    total, start = _pauses.total_and_start
    return (time.perf_counter() if start is None else start) - total


def off_the_clock() -> contextlib.AbstractContextManager[Any]:
    """Stop the clock, as for importing a solver."""
    stack = contextlib.ExitStack()
    _pauses.on_start(None)
    stack.callback(_pauses.on_end, None)
    return stack
