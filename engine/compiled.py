"""How the inner loops are compiled, and where the machine code is kept."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, signature: Any = None, **options: Any) -> Function:
    """Compile `function` without the GIL, fast-math or allocation.

    Without fast-math a run's result cannot depend on which vector lane it lands in. Without
    Numba's runtime, arrays are not reference-counted at each call, and cannot be created.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False} | options
    dispatcher = numba.njit(**options)(function)
    chosen_by_user = numba.config.CACHE_DIR
    edition = _edition(Path(function.__code__.co_filename).parent)
    numba.config.CACHE_DIR = str(Path(chosen_by_user or user_cache_path("pricelab")) / edition)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # nowhere to write: compile at each launch
    finally:
        numba.config.CACHE_DIR = chosen_by_user
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast(Function, dispatcher)


def inner(function: Function, **options: Any) -> Function:
    """A kernel that only compiled code calls. With no way in from Python, it compiles sooner."""
    return kernel(function, no_cpython_wrapper=True, **options)


def inlined(function: Function) -> Function:
    """A kernel that is always merged into its caller, so that the caller's loop can vectorise."""
    return inner(function, forceinline=True, no_cfunc_wrapper=True)


@cache
def _edition(package: Path) -> str:
    """A digest of what a package compiles: Numba's cache misses edits to a callee elsewhere."""
    paths = {*Path(__file__).parent.glob("*.py"), *package.glob("*.py")}
    sources = (path.read_bytes() for path in sorted(paths))
    compiled = b"".join(source for source in sources if b"engine.compiled" in source)
    return hashlib.sha256(compiled).hexdigest()[:16]
