"""Changing the settings of a user's object in the middle of a run, and keeping what it learned."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

Learner = TypeVar("Learner")


def retuned(
    learner: Learner,
    old: Mapping[str, object],
    new: Mapping[str, object],
    replay: Callable[[Learner], None],
) -> Learner:
    """A new one with the `new` settings, which `replay` has told all that `learner` was told.

    Replaying may not bring everything back: an object can also learn while it chooses. So a twin
    with the `old` settings is replayed too, and whatever that gets wrong is carried over as it is.
    """
    twin, successor = type(learner)(**old), type(learner)(**new)
    for each in (twin, successor):
        with suppress(Exception):  # it may count on having chosen before it is told
            replay(each)
    replayed, changed = _attributes(twin), {key for key in new if new[key] != old.get(key)}
    for name, value in _attributes(learner).items():
        if name not in replayed or not _same(value, replayed[name]):
            object.__setattr__(successor, name, new[name] if name in changed else value)
    return successor


def _attributes(instance: object) -> dict[str, Any]:
    state: Any = object.__getstate__(instance)
    plain, slots = state if isinstance(state, tuple) else (state, None)
    return {**(plain or {}), **(slots or {})}


def _same(one: object, other: object) -> bool:
    try:
        return pickle.dumps(one) == pickle.dumps(other)
    except Exception:  # a closure is made from the settings; anything else may have learned
        return callable(one)
