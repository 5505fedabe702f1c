"""Users' own strategies: what they are given, and how they are found.

Code is loaded only by `load`, from a file that the user names. A scenario can do no more than
name a strategy that is already here.
"""

import inspect
import random
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.arrays import Floats
from engine.bandit.kinds import Plugin
from engine.config.schema import BaseScenario
from engine.errors import InputError

_registered: dict[str, Callable[..., Any]] = {}


@dataclass(slots=True)
class Shop:
    """All that a strategy may know. The arrays have an entry for each price, and are read-only."""

    prices: Floats
    margins: Floats
    pulls: Floats
    sales: Floats
    means: Floats
    step: int
    steps: int
    random: random.Random


def load(path: Path) -> list[str]:
    """Run a Python file and register its strategies; returns their names."""
    module = ModuleType(f"pricelab_plugin_{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    sys.path.append(str(path.absolute().parent))  # as for a script, but hiding no library
    try:
        code = SourceFileLoader(module.__name__, str(path)).source_to_code(source, str(path))
        exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise failure(error, str(path)) from error
    found = [
        member
        for name, member in vars(module).items()
        if not name.startswith("_")
        and getattr(member, "__module__", None) == module.__name__
        and _is_strategy(member)
    ]
    if not found:
        raise InputError(
            f"{path} holds no strategy. Write a function whose first parameter is called shop, "
            "or a class with a method choose(self, shop)."
        )
    _registered.update({strategy.__name__: strategy for strategy in found})
    return [strategy.__name__ for strategy in dict.fromkeys(found)]


def register(strategy: Any) -> str:
    """Keep a script's strategy under a name of its own, which a later one cannot take over."""
    if not (inspect.isfunction(strategy) or (inspect.isclass(strategy) and _is_strategy(strategy))):
        raise InputError(f"{strategy!r:.80} must be a function, or a class with a method choose.")
    name = f"{strategy.__name__[:30]}#{len(_registered)}"
    _registered[name] = strategy
    return name


def _is_strategy(member: object) -> bool:
    if inspect.isclass(member):
        return hasattr(member, "choose")
    return inspect.isfunction(member) and list(inspect.signature(member).parameters)[:1] == ["shop"]


def table_for(name: str) -> dict[str, Any]:
    """A scenario's table for a registered strategy, with its defaults written out to be edited."""
    parameters = inspect.signature(_registered[name]).parameters
    for taken in parameters.keys() & Plugin.model_fields.keys():
        raise InputError(
            f"{home_of(_registered[name])}: every strategy already has a setting called {taken}. "
            "Give that parameter another name."
        )
    defaults = {
        key: parameter.default
        for key, parameter in parameters.items()
        if isinstance(parameter.default, int | float | str)
    }
    return {"kind": "plugin", "function": name, **defaults}


def find(plugin: Plugin) -> Callable[..., Any]:
    """The function or class that a scenario names, checked against the settings given to it."""
    if plugin.function not in _registered:
        raise InputError(
            f"The strategy {plugin.function} is a plugin, and a scenario never loads code. "
            "Name its file with --plugin FILE.py."
        )
    strategy = _registered[plugin.function]
    shop = [] if inspect.isclass(strategy) else [None]
    try:
        inspect.signature(strategy).bind(*shop, **plugin.settings)
    except TypeError as error:
        raise InputError(f"{home_of(strategy)}: {plugin.function}: {error}.") from error
    return strategy


def require_all(scenario: BaseScenario) -> None:
    for strategy in getattr(scenario, "strategies", {}).values():
        if isinstance(strategy, Plugin):
            find(strategy)


def source_of(strategy: Any) -> tuple[str, int]:
    """The file and first line of the code that chooses."""
    code = inspect.unwrap(getattr(strategy, "choose", strategy)).__code__
    return code.co_filename, code.co_firstlineno


def home_of(strategy: Any) -> str:
    return "{}, line {}".format(*source_of(strategy))


def failure(error: BaseException, file: str, when: str = "") -> InputError:
    """Name the last line of the user's file that the error passed through."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    cause = str(error)
    if isinstance(error, SyntaxError):
        lines, cause = [*lines, error.lineno], error.msg
    place = f"{file}, line {lines[-1]}" if lines else file
    return InputError(f"{place}: {type(error).__name__}: {cause[:300]}{when}")
