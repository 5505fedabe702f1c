"""Everything that calls Numba."""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, register_jitable
from platformdirs import user_cache_path

from engine.errors import InputError
from engine.files import replacing
from engine.jit.digest import digest
from engine.jit.pipelines import JitablePipeline, KernelPipeline

Function = Callable[..., Any]
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Merged into the caller, so that the caller's loop can use vector instructions.
MERGED = OPTIONS | {"forceinline": True}
FORMAT = 2  # of a cached kernel, as another version of pricelab may share the folder

_declared: set[Function] = set()


def dispatcher(function: Function, jitable: Sequence[Function]) -> Function:
    # A generator is back in Python too soon for another thread to gain by the GIL.
    nogil = not inspect.isgeneratorfunction(function)
    compiled = numba.njit(nogil=nogil, pipeline_class=KernelPipeline, **OPTIONS)(function)
    compiled._cache = _Cache(function, jitable)
    return compiled  # type: ignore[no-any-return]


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("pricelab")) / "kernels"


class _Cache(NullCache):  # type: ignore[misc]
    """One checked file for each compiled form of a kernel. Any fault costs only a recompile.

    Numba's own cache misses changes to callees and constants, trusts damaged files, shares one
    index among processes, and falls back to writing inside the install.
    """

    def __init__(self, function: Function, jitable: Sequence[Function]) -> None:
        self._function, self._jitable = function, jitable

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling may raise anything
            content = self._path(signature, context).read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return _restored(content[32:], context)
        _declare(self._jitable)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses in this process
            return
        path, content = self._path(signature, result.target_context), _stored(result)
        with suppress(OSError, InputError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(hashlib.sha256(content).digest() + content)

    def _path(self, signature: Any, context: Any) -> Path:
        machine = (sys.version, numba.__version__, context.codegen().magic_tuple(), MERGED, FORMAT)
        inputs = [repr(machine), repr(signature), self._function, *_classes(signature)]
        key = digest(inputs, {self._function, *self._jitable})
        return cache_folder() / f"{self._function.__name__}-{key}"


def _stored(result: Any) -> bytes:
    """Machine code only. Numba adds bitcode, for merging into callers, which a kernel has none of.

    Once loaded, that would take megabytes for each kernel.
    """
    (name, form, (machine_code, _)), *rest = result._reduce()
    library = name, form, (machine_code, llvm.parse_assembly("").as_bitcode())
    content: bytes = serialize.dumps((library, *rest))
    return content


def _restored(content: bytes, context: Any) -> Any:
    library, description, *rest = pickle.loads(content)
    # Numba would look for the way in among the bitcode's functions.
    context.codegen()._engine._defined_symbols.add(description.llvm_cpython_wrapper_name)
    return CompileResult._rebuild(context, library, description, *rest)


def _classes(types: Any) -> Iterator[type]:
    """The named tuples among a kernel's arguments, whose methods it may call."""
    for each in types:
        if isinstance(each, numba.types.BaseNamedTuple):
            yield each.instance_class
        if isinstance(each, numba.types.BaseTuple):
            yield from _classes(each)


def _declare(functions: Sequence[Function]) -> None:
    for function in set(functions) - _declared:
        register_jitable(pipeline_class=JitablePipeline, **MERGED)(function)
        _declared.add(function)


class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Compiles `record.rule(x)` as `type(record).rule(record, x)`, which Numba does not."""

    key = numba.types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        method = getattr(record.instance_class, name, None)
        return _bound(self.context, record, method) if method in _declared else None


@cache
def _bound(typing: Any, record: Any, method: Function) -> Any:
    function = typing.resolve_value_type(method)

    def signature(_: Any, arguments: Any, keywords: Any) -> Any:
        return function.get_call_type(typing, (record, *arguments), keywords).as_method()

    def call(context: Any, builder: Any, types: Any, arguments: Any) -> Any:
        return context.get_function(function, types)(builder, arguments)

    lower_builtin((record, method), numba.types.VarArg(numba.types.Any))(call)
    template = type("Method", (AbstractTemplate,), {"key": (record, method), "generic": signature})
    return numba.types.BoundFunction(template, record)


infer_getattr(_Methods)
