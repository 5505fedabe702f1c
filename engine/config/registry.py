"""Algorithms by kind. Validation, forms, the manual's tables and the property tests read these."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BeforeValidator

from engine.config.schema import NotAllowed, Table, require_among, require_key


class Algorithm(Table):
    """The fields of a subclass are its settings, and its methods are its rule."""

    TITLE: ClassVar[str]  # as a textbook would name it
    IDEA: ClassVar[str]  # one plain sentence on how it works

    kind: str


A = TypeVar("A", bound=Algorithm)
Member = TypeVar("Member", bound=type[Algorithm])


class Registry(Mapping[str, type[A]], Generic[A]):
    """The algorithms that the modules of one package register, in order of kind."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._registered: dict[str, Any] = {}

    def register(self, algorithm: Member) -> Member:
        self._registered[algorithm.__pydantic_fields__["kind"].default] = algorithm
        return algorithm

    def __getitem__(self, kind: str) -> type[A]:
        return self._kinds[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._kinds))

    def __len__(self) -> int:
        return len(self._kinds)

    def by_kind(self) -> BeforeValidator:
        """For a scenario's field: `Annotated[SerializeAsAny[Base], registry.by_kind()]`."""
        return BeforeValidator(self._parse)

    def _parse(self, table: Any) -> Any:
        if not isinstance(table, dict):
            return table  # an algorithm already, or else pydantic refuses it
        require_key(table, "kind")
        if not isinstance(table["kind"], str):
            raise NotAllowed(f"must be one of {', '.join(self)}.", "kind")
        require_among(table["kind"], self, "kind")
        return self[table["kind"]].model_validate(table)

    @cached_property
    def _kinds(self) -> dict[str, type[A]]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return self._registered
