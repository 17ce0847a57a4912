"""What `plain` does, but quicker, by numba's private names. See `CHECKED_RELEASES`."""

import contextlib
import gc
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typed_passes import NopythonRewrites
from numba.core.typing.templates import AttributeTemplate
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import infer_getattr

from blockfit.clock import off_the_clock
from blockfit.jit.cache import digest, report_miss, variant, version

_MANY_OBJECTS = 100_000


class _Unlinked(JITCodeLibrary):
    """LLVM code that is linked, optimised and assembled only as part of the kernel that calls it.

    numba would do all that for every function, each time with all that it calls.
    """

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _KernelLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        """Link each helper once. One is taken only if it is called by then, so callers go first."""
        callees_first: dict[Any, None] = {}

        def visit(libraries: list[Any]) -> None:
            for library in libraries:
                if library not in callees_first:
                    visit(library._linking_libraries if isinstance(library, _Unlinked) else [])
                    callees_first[library] = None

        visit(self._linking_libraries)
        self._linking_libraries: list[Any] = list(reversed(callees_first))
        super().finalize()


class _NeverInlined(_Unlinked):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)


class _KernelCompiler(Compiler):
    library: type = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        self.has_closures = any(isinstance(each, CodeType) for each in function.__code__.co_consts)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        """Without the passes that have nothing to do. Array expressions would allocate."""
        idle = [NopythonRewrites] + [InlineClosureLikes] * (not self.has_closures)
        (pipeline,) = super().define_pipelines()
        pipeline.passes[:] = [each for each in pipeline.passes if each[0] not in idle]
        pipeline.finalize()
        return [pipeline]


class _HelperCompiler(_KernelCompiler):
    library = _Unlinked


class _NoinlineCompiler(_KernelCompiler):
    library = _NeverInlined


# Kernels allocate nothing, so they can do without numba's runtime and its reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Left unsaid, `forceinline` would be inherited from whichever caller is compiled first.
HELPER_OPTIONS = _OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": _HelperCompiler,
    "forceinline": False,
}
NOINLINE_OPTIONS = HELPER_OPTIONS | {"pipeline_class": _NoinlineCompiler}


def helper(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Left to itself, numba would compile it again for each constant that it is called with."""
    dispatcher = numba.njit(**options)(function)
    typed_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: typed_call(
        tuple(map(numba.types.unliteral, arguments)), named
    )
    return dispatcher


@contextlib.contextmanager
def _compiling() -> Iterator[None]:
    """Searching the compiler's objects for cycles, again and again, takes an eighth of its time."""
    with off_the_clock(), global_compiler_lock:
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                # This makes them old, so the search is not simply made up for at once.
                gc.freeze()
                gc.unfreeze()
            if collecting:
                gc.enable()


def kernel(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    dispatcher.compile = _compiling()(dispatcher.compile)
    # With no writable folder numba raises; such an install compiles in every process.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def type_attributes(owner: type, type_of: Callable[[Any, str], Any]) -> None:
    """Type all attributes at once, where `overload_attribute` compiles a function for each."""

    @infer_getattr
    class Attributes(AttributeTemplate):
        key, generic_resolve = owner, staticmethod(type_of)


class _CheckedFile(IndexDataCacheFile):
    """Damaged machine code would load, and then crash or give wrong answers."""

    def _save_data(self, name: str, data: Any) -> None:
        content = self._dump(data)
        super()._save_data(name, (digest(content), content))

    def _load_data(self, name: str) -> Any:
        checksum, content = super()._load_data(name)
        return pickle.loads(content) if checksum == digest(content) else None


class _KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        self._open(signature)
        compiled = None
        # numba would first load all that it needs to compile: a quarter of a warm command's time.
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            compiled = self._load_overload(signature, context)
        if compiled is None:
            report_miss(self._py_func)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        prefix = self._open(signature)
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the answer
            for path in Path(self._cache_path).glob(f"{prefix}-*.nb[ic]"):
                path.unlink(missing_ok=True)  # outdated or damaged
            super().save_overload(signature, compiled)

    def _open(self, signature: Any) -> str:
        """Returns the part of the files' name that all versions share."""
        # numba's own name holds the line number, which moves with every edit.
        name, _, rest = self._impl.filename_base.rpartition("-")
        prefix = f"{name}.{rest.partition('.')[2]}-{variant(signature)}"
        stamp = version(self._py_func)
        self._cache_file = _CheckedFile(self._cache_path, f"{prefix}-{stamp}", stamp)
        return prefix
