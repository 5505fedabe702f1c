"""Algorithms by kind. Validation, forms, the manual's tables and the property tests read these."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BeforeValidator

from engine.config.schema import NotAllowed, Table, require_among, require_key
from engine.formatting import listing


class Preset(NamedTuple):
    """Something that people often want of an algorithm, as one choice."""

    title: str
    purpose: str
    settings: Mapping[str, object]  # that make it so
    key: str = ""  # a setting that the person then chooses a value for
    value: object = None  # the one to suggest


class Algorithm(Table):
    """The fields of a subclass are its settings, and its methods are its rule."""

    TITLE: ClassVar[str]  # as a textbook would name it
    IDEA: ClassVar[str]  # one plain sentence on how it works
    PRESETS: ClassVar[Sequence[Preset]] = ()  # besides those of its base classes

    kind: str

    @classmethod
    def presets(cls) -> list[Preset]:
        return [preset for base in cls.__mro__ for preset in vars(base).get("PRESETS", ())]


A = TypeVar("A", bound=Algorithm)
Member = TypeVar("Member", bound=type[Algorithm])


def kind_of(algorithm: type[Algorithm]) -> Any:
    return algorithm.__pydantic_fields__["kind"].default


class Registry(Mapping[str, type[A]], Generic[A]):
    """The algorithms that the modules of one package register, in order of kind."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._registered: dict[str, Any] = {}
        self._own: dict[str, Any] = {}  # users', which a scenario can name but no list shows

    def register(self, algorithm: Member) -> Member:
        kind = kind_of(algorithm)
        if algorithm.__module__.startswith(f"{self._package}."):
            self._registered[kind] = algorithm
        elif not isinstance(kind, str) or kind in (*self, "plugin"):
            taken = f"{kind} is built in. " * isinstance(kind, str)
            raise ValueError(f'{taken}Give it a kind of its own: kind: str = "mine"')
        elif lacking := sorted(n for n in algorithm.__class_vars__ if not hasattr(algorithm, n)):
            raise ValueError(f"{algorithm.__name__} must also define {listing(lacking)}")
        else:
            self._own[kind] = algorithm
        return algorithm

    def knows(self, kind: str) -> bool:
        return kind in self or kind in self._own

    def is_users(self, code: object) -> bool:
        return any(code is each for each in self._own.values())

    def __getitem__(self, kind: str) -> type[A]:
        return self._kinds[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._kinds))

    def __len__(self) -> int:
        return len(self._kinds)

    def by_kind(self, *unlisted: type[A]) -> BeforeValidator:
        """For a scenario's field: `Annotated[SerializeAsAny[Base], registry.by_kind()]`."""
        return BeforeValidator(partial(self._parse, {kind_of(each): each for each in unlisted}))

    def _parse(self, unlisted: dict[str, Any], table: Any) -> Any:
        if not isinstance(table, dict):
            return table  # an algorithm already, or else pydantic refuses it
        require_key(table, "kind")
        if not isinstance(table["kind"], str):
            raise NotAllowed(f"must be one of {', '.join(self)}.", "kind")
        kinds = {**self, **unlisted, **self._own}
        try:
            require_among(table["kind"], kinds, "kind")
        except NotAllowed as fault:
            raise NotAllowed(f"{fault} A kind of your own needs --plugin.", "kind") from fault
        return kinds[table["kind"]].model_validate(table)

    @cached_property
    def _kinds(self) -> dict[str, type[A]]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return self._registered
