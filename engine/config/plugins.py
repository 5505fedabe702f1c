"""Users' own code, for any study: finding it, naming it in a scenario, and placing its errors.

Code is run only by `admit`, from a file that the user names. A scenario can do no more than name
what has been admitted.
"""

import builtins
import inspect
import itertools
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, ClassVar, NamedTuple, NoReturn, Self

from pydantic import ConfigDict, model_validator

from engine.config.registry import Algorithm, Registry, kind_of
from engine.config.schema import Name, NotAllowed, Table
from engine.config.settings import about
from engine.errors import InputError

Code = Callable[..., Any]  # a function or a class

MODULE_PREFIX = "pricelab_plugin_"

_admitted: dict[str, Code] = {}
_files_run = itertools.count()  # the same at each launch, so that compiled code is found again


class Unsuited(InputError):  # noqa: N818
    """The code cannot play this role, though it may play another."""


def any_file_run() -> bool:
    """Whether any file of a user's has been run, even one that then failed."""
    return f"{MODULE_PREFIX}0" in sys.modules


def admitted(name: str) -> Code | None:
    return _admitted.get(name)


def takes(code: object, *names: str, method: str = "") -> bool:
    """Whether it is a function with these first parameters, or a class whose `method` has them."""
    if method:
        code = getattr(code, method, None) if is_plain_class(code) else None
    if not inspect.isfunction(code):
        return False
    return tuple(inspect.signature(code).parameters)[bool(method) :][: len(names)] == names


def is_plain_class(code: object) -> bool:
    """As opposed to one in the built-ins' form."""
    return inspect.isclass(code) and not issubclass(code, Algorithm)


class PluginTable(Table):
    """A scenario's table for a plugin. Its other keys are passed to the code."""

    model_config = ConfigDict(extra="allow")
    OPEN: ClassVar = True
    ARGUMENTS: ClassVar[int] = 1  # that a function is given, before its settings

    function: Annotated[Name, about("Function", "The name of a function or class of yours.")]

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}

    def code(self) -> Code:
        """The function or class that it names, checked against the settings given to it."""
        if self.function not in _admitted:
            raise InputError(
                f"{self.function} is a plugin, and a scenario never loads code. "
                "Name its file with --plugin FILE.py."
            )
        code = _admitted[self.function]
        observation = [] if inspect.isclass(code) else [None] * self.ARGUMENTS
        try:
            inspect.signature(code).bind(*observation, **self.settings)
        except TypeError as error:
            raise InputError(f"{home_of(code)}: {self.function}: {error}.") from error
        return code

    @model_validator(mode="after")
    def _has_plain_settings(self) -> Self:
        for key, value in self.settings.items():
            if not isinstance(value, int | float | str) or not key.isidentifier():
                raise NotAllowed("must be a parameter with a number, text, true or false.", key)
        return self


class Role(NamedTuple):
    """A part that users' code can play in a study."""

    noun: str
    roster: str  # the scenario's key that lists them
    table: type[PluginTable]
    fits: Callable[[object], bool]
    recipe: str  # what to write, in words
    registry: Registry[Any] | None = None  # for code in the built-ins' form
    # Given its table and the scenario, raises what would stop a run, if that can be told.
    trial: Callable[[Any, Any], object] = lambda table, scenario: table.code()
    may_remember: bool = True  # anything from one call to the next

    def rehearse(self, table: PluginTable, scenario: object) -> None:
        with redirect_stdout(sys.stderr):  # its prints must not mix with results
            self.trial(table, scenario)


class Entrant(NamedTuple):
    name: str
    roles: list[Role]  # those whose form it has, the likeliest first
    table: dict[str, Any]  # with the code's defaults written out, to be edited


def admit(plugins: Sequence[Path | Code], roles: Sequence[Role]) -> list[Entrant]:
    """Run these files, or take a script's functions and classes, for scenarios to name."""
    entrants: dict[str, Entrant] = {}
    for plugin in plugins:
        find = _in_file if isinstance(plugin, Path) else _in_script
        for entrant in find(plugin, roles):
            if entrants.setdefault(entrant.name, entrant) is not entrant:
                raise InputError(
                    f"Two plugins are called {entrant.name}. Give one another __name__ or kind."
                )
    return list(entrants.values())


def with_stand_ins(data: dict[str, Any], roles: Sequence[Role]) -> dict[str, Any]:
    """A recording's scenario, with a plugin's table for each kind whose module is not loaded."""
    for role in roles:
        if role.registry and isinstance(roster := data.get(role.roster), dict):
            data = data | {role.roster: {n: _stand_in(t, role.registry) for n, t in roster.items()}}
    return data


def _stand_in(table: Any, registry: Registry[Any]) -> Any:
    kind = table.get("kind") if isinstance(table, dict) else None
    if not isinstance(kind, str) or kind == "plugin" or registry.knows(kind):
        return table
    settings = {key: value for key, value in table.items() if isinstance(value, int | float | str)}
    return settings | {"kind": "plugin", "function": kind}


def _in_file(path: Any, roles: Sequence[Role]) -> list[Entrant]:
    module = _run(path)
    own = {
        id(member): member
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__
    }
    found = [entrant for code in own.values() for entrant in _entered(code, roles)]
    if not found:
        nouns, recipes = " or ".join(r.noun for r in roles), "; or ".join(r.recipe for r in roles)
        raise InputError(f"{path} holds no {nouns}. Write {recipes}.")
    return found


def _in_script(code: Any, roles: Sequence[Role]) -> list[Entrant]:
    """It is kept under a name of its own, which a later one cannot take over."""
    suffix = f"#{len(_admitted)}"
    found = _entered(code, roles, suffix)
    if not found and not inspect.isfunction(code):
        raise InputError(f"{code!r:.80} must be {'; or '.join(role.recipe for role in roles)}.")
    return found or [_named(code, [roles[0]], suffix)]


def _entered(code: Any, roles: Sequence[Role], suffix: str = "") -> list[Entrant]:
    """Empty if it has the form of no role."""
    if registered := [role for role in roles if role.registry and role.registry.is_users(code)]:
        return [Entrant(kind_of(code), registered, {"kind": kind_of(code)})]
    fitting = [role for role in roles if role.fits(code)]
    return [_named(code, fitting, suffix)] if fitting else []


def _named(code: Code, roles: list[Role], suffix: str) -> Entrant:
    key = code.__name__[:30] + suffix if suffix else code.__name__
    _admitted[key] = code
    return Entrant(code.__name__, roles, _table_for(key, code, roles[0]))


def _table_for(key: str, code: Code, role: Role) -> dict[str, Any]:
    parameters = inspect.signature(code).parameters
    for taken in parameters.keys() & role.table.model_fields.keys():
        raise InputError(
            f"{home_of(code)}: every {role.noun} already has a setting called {taken}. "
            "Give that parameter another name."
        )
    defaults = {
        name: parameter.default
        for name, parameter in parameters.items()
        if isinstance(parameter.default, int | float | str)
    }
    return {"kind": "plugin", "function": key, **defaults}


def _run(path: Path) -> ModuleType:
    module = ModuleType(f"{MODULE_PREFIX}{next(_files_run)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    sys.path.append(str(path.absolute().parent))  # as for a script, but hiding no library
    if sys.stdin and not isinstance(sys.stdin, _Unreadable):
        sys.stdin = _Unreadable(sys.stdin)
    builtins.input = _refuse_input  # on a terminal it would go round sys.stdin
    try:
        code = SourceFileLoader(module.__name__, str(path)).source_to_code(source, str(path))
        with redirect_stdout(sys.stderr):  # its prints must not mix with results
            exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise failure(error, str(path)) from error
    return module


def _refuse_input(*_: object) -> NoReturn:
    raise RuntimeError("a plugin cannot read input; give it a parameter with a default instead")


class _Unreadable:
    """Standard input once a plugin is loaded. The live view reads keys by its descriptor."""

    read = readline = readlines = __iter__ = __next__ = _refuse_input

    def __init__(self, stream: object) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> object:
        member = getattr(self._stream, name)
        return _Unreadable(member) if name == "buffer" else member


def source_of(code: Code) -> tuple[str, int]:
    """The file and first line of a function, or of the main method of a class."""
    main = getattr(code, "choose", None) or getattr(code, "update", code)
    compiled = inspect.unwrap(main).__code__
    return compiled.co_filename, compiled.co_firstlineno


def home_of(code: Code) -> str:
    return "{}, line {}".format(*source_of(code))


def placed(error: BaseException, code: Code, when: str) -> InputError:
    """An error met in running `code`, with its file and line."""
    if isinstance(error, InputError):
        return error
    file, line = source_of(code)
    return failure(error, file, f" ({code.__name__}, {when})", line)


def failure(error: BaseException, file: str, when: str = "", home: int = 0) -> InputError:
    """Name the last line of the user's file that the error passed through, or else `home`."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [home, *(frame.lineno for frame in frames if frame.filename == file)]
    cause = str(error)
    if isinstance(error, SyntaxError):
        lines, cause = [*lines, error.lineno], error.msg
    place = f"{file}, line {lines[-1]}" if lines[-1] else file
    return InputError(f"{place}: {type(error).__name__}: {cause[:300]}{when}")
