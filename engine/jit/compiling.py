"""Marking plain Python to be compiled. Numba is not loaded until a kernel is first called.

A loop is a `kernel`. What it calls is `jitable`: functions, methods of a `NamedTuple`, and methods
of an algorithm's settings, which are passed in as a `record`. The kernel is compiled afresh for
each type of record, with that algorithm's rule merged into it.

Compiled code has no GIL, no fast-math (which would make a run depend on its vector lane) and no
reference counting, so it cannot create arrays.
"""

import inspect
import threading
import time
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Settings = TypeVar("Settings")

JITABLE: list[Callable[..., Any]] = []
_loaded: set[tuple[object, ...]] = set()  # kernels, with the classes of their arguments
_users: dict[type, type] = {}  # the classes of users' algorithms, by their records
_loading = threading.Lock()
_plain_seconds = ContextVar("plain_seconds", default=0.0)  # that plain Python may still take


def jitable(function: Function) -> Function:
    """Let kernels call `function`. It stays plain Python for every other caller."""
    JITABLE.append(function)
    return function


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called. Its plain form is kept as `__wrapped__`."""
    compiled: Callable[..., Any] | None = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        form = (function, *map(type, arguments))
        owner = _users.get(type(arguments[0]))  # whose faults only the compiler can place
        if form not in _loaded and not owner and _plain_seconds.get() > 0:
            began, result = time.thread_time(), function(*arguments)
            _plain_seconds.set(_plain_seconds.get() - (time.thread_time() - began))
            return result
        if compiled is None:
            with _loading:
                from engine.jit.backend import dispatcher

                compiled = compiled or dispatcher(function, JITABLE)
        try:
            result = compiled(*arguments)
        except Exception as error:
            if owner:
                from engine.jit.faults import blame

                blame(error, owner)
            raise
        _loaded.add(form)
        return result

    return cast(Function, call)


def is_compiler_loaded() -> bool:
    return bool(_loaded)


def bulk_kernel(function: Function) -> Function:
    """A kernel that is never run as plain Python, since a single call may be too much work."""
    return without_compiling(0)(kernel(function))


def with_rule(loop: Callable[..., None], rule: object, *, compiled: bool) -> Callable[..., None]:
    """A kernel, given its first argument. A rule that cannot be compiled gets its plain form."""
    if compiled:
        return partial(loop, record(rule))
    return partial(np.errstate(over="ignore")(inspect.unwrap(loop)), rule)  # random streams wrap


@contextmanager
def without_compiling(seconds: float = 0.7) -> Iterator[None]:
    """Within this, a kernel that is not loaded yet runs as plain Python, with the same results.

    That is a thousand times slower, but for a few steps it beats waiting for the compiler. Once
    it has taken `seconds`, it no longer does.
    """
    token = _plain_seconds.set(seconds)
    try:
        with np.errstate(all="ignore"):  # as in compiled code, where random streams wrap around
            yield
    finally:
        _plain_seconds.reset(token)


def record(settings: Settings) -> Settings:
    """`settings` as a kernel can take it: a named tuple with the same jitable methods.

    It has each field and property that is annotated as a bool, an int or a float.
    """
    form, fields = _record_type(cast(type, type(settings)))
    return cast(Settings, form(*(kind(getattr(settings, name)) for name, kind in fields.items())))


@cache
def _record_type(owner: Any) -> tuple[type, dict[str, type]]:
    members = {name: item for base in owner.__mro__[::-1] for name, item in vars(base).items()}
    kinds = {name: field.annotation for name, field in owner.model_fields.items()} | {
        name: inspect.get_annotations(member.fget, eval_str=True).get("return")
        for name, member in members.items()
        if isinstance(member, property) and member.fget and not name.startswith(("_", "model_"))
    }
    fields = {name: kind for name, kind in kinds.items() if kind in (bool, int, float)}
    methods = {name: m for name, m in members.items() if inspect.isfunction(m) and m in JITABLE}
    # Numba tells named tuples apart by name alone, and pickles them by where they can be found.
    name = f"{owner.__module__}.{owner.__qualname__}".replace(".", "_")
    if is_users := not owner.__module__.startswith("engine."):
        name += str(len(_users))  # a notebook may define a class again
    place = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.__record__"}
    # It takes an empty one for no receiver at all, hence the last field.
    numbers = namedtuple("Numbers", [*fields, "unused"], defaults=[0])  # type: ignore[misc]
    owner.__record__ = type(name, (numbers,), methods | place | {"__slots__": ()})
    if is_users:
        _users[owner.__record__] = owner
    return owner.__record__, fields
