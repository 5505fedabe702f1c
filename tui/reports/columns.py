"""The columns of a trace that is printed for people."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple


class Column(NamedTuple):
    key: str
    width: int
    align: str = ">"
    written: Callable[[Any], str] = str


def name_column(key: str, names: Collection[str]) -> Column:
    return Column(key, max(map(len, names), default=0), "<")


def money_column(key: str, largest: float, decimals: int) -> Column:
    written = f"{{:.{decimals}f}}".format
    return Column(key, len(written(-largest)), written=written)


def price_column(key: str, prices: Iterable[float]) -> Column:
    written = "{:.10g}".format
    return Column(key, max(len(written(price)) for price in prices), written=written)
