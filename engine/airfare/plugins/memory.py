"""Looking at what a function could remember from one call to the next."""

import itertools
import random
from collections import deque
from collections.abc import Iterator
from functools import partial
from types import CellType, FunctionType, MethodType

import numpy as np

from engine.config.plugins import Code
from engine.jit.digest import names_in


def memory_of(function: Code) -> list[object]:
    """The plain data that it can reach, and where the shared random generators stand.

    Objects of other modules are not opened, since a library's may change and mean nothing by it.
    """
    shared = [random.getstate(), np.random.get_state()]
    return list(_leaves([function, shared], function.__module__, {}))


def _leaves(value: object, module: str, seen: dict[int, object]) -> Iterator[object]:
    if isinstance(value, int | str | None):
        yield value
    elif isinstance(value, float | np.generic | itertools.count):
        yield repr(value)  # since NaN is unequal to itself
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif id(value) not in seen:
        seen[id(value)] = value  # kept, so that no other takes its id
        for part in _parts(value, module):
            yield from _leaves(part, module, seen)


def _parts(value: object, module: str) -> list[object]:
    match value:
        case dict():
            return list(value.items())
        case list() | tuple() | set() | deque():
            return list(value)
        case random.Random():
            return [value.getstate()]
        case np.random.Generator():
            return [value.bit_generator.state]
        case np.random.RandomState():
            return [value.get_state()]
        case CellType():
            return [value.cell_contents]
        case MethodType():
            return [value.__self__, value.__func__]
        case partial():
            return [value.func, value.args, value.keywords]
        case _ if getattr(value, "__module__", None) != module:
            return []
        case FunctionType():
            named = [value.__globals__.get(name) for name in names_in(value.__code__)]
            return [named, value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
    return [type(value), dict(getattr(value, "__dict__", {}))]
