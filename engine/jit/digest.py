"""A digest of all that the compiler would build in: code, callees and constants.

It is taken from the objects in memory and not from their files, which may have changed since.
"""

import hashlib
from collections.abc import Iterator
from enum import Enum, EnumType
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType

import numpy as np

PLAIN = (int, float, str, bytes, frozenset, Enum, np.generic, BuiltinFunctionType, np.ufunc)


def digest(root: object, compiled: set[object]) -> str:
    """Functions that are not among the `compiled` count only by name."""
    summary = hashlib.sha256()
    for part in _parts(root, set(compiled)):
        summary.update(hashlib.sha256(part).digest())
    return summary.hexdigest()[:32]


def _parts(value: object, unread: set[object]) -> Iterator[bytes]:
    contents: list[object] = []
    if isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}".encode()
        contents = _members(value) if isinstance(value, type) else _body(value, unread)
    elif isinstance(value, CodeType):
        contents = [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        contents = [type(value), len(value), *value]
    else:
        yield repr(value if isinstance(value, PLAIN) else type(value)).encode()
    for item in contents:
        yield from _parts(item, unread)


def _body(function: FunctionType, unread: set[object]) -> list[object]:
    if function not in unread:
        return []
    unread.remove(function)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    named = _named(function.__globals__, set(names_in(function.__code__)), set())
    return [function.__code__, function.__defaults__, cells, *named]


def _members(owner: type) -> list[object]:
    if isinstance(owner, EnumType):
        return list(owner.__members__.values())
    if not issubclass(owner, tuple):
        return []
    methods = [member for member in vars(owner).values() if isinstance(member, FunctionType)]
    return [*getattr(owner, "_fields", ()), *methods]


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _named(space: dict[str, object], names: set[str], entered: set[object]) -> Iterator[object]:
    """The globals that code may read by these names, also through modules: `market.SHARE`."""
    for name in sorted(names & space.keys()):
        if not isinstance(value := space[name], ModuleType):
            yield value
        elif value is not np and value not in entered:
            yield from _named(vars(value), names, entered | {value})
