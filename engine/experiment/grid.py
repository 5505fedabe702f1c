"""`KEY=VALUES` axes, as given to --vary."""

import math
import re
from decimal import Decimal
from typing import Any, NamedTuple

from engine.config.messages import spell, spell_key
from engine.config.overrides import parse_key, parse_value, read_toml
from engine.errors import InputError

MAX_POINTS = 2_500
_NUMBER = r"\s*([-+]?(?:\d[\d_]{0,24}\.?\d{0,24}|\.\d{1,24})(?:[eE][-+]?\d{1,2})?)\s*"


class Axis(NamedTuple):
    path: list[str]
    values: list[Any]

    @property
    def key(self) -> str:
        return spell_key(*self.path)

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)


def parse_axes(texts: list[str]) -> list[Axis]:
    if not 1 <= len(texts) <= 2:
        raise InputError("A sweep varies one or two keys, each as --vary KEY=VALUES.")
    axes = [_parse_axis(text) for text in texts]
    if len(axes) == 2 and axes[0].path == axes[1].path:
        raise InputError(f"{axes[0].key} is varied twice.")
    _require_few(math.prod(len(axis.values) for axis in axes))
    return axes


def _parse_axis(text: str) -> Axis:
    path, written = parse_key(text, "KEY=a,b,c or KEY=start:stop:step, such as seed=1:5:1")
    if ends := re.fullmatch(":".join([_NUMBER] * 3), written, re.ASCII):
        return Axis(path, _span(text, *map(Decimal, ends.groups())))
    if re.fullmatch(r"[-+\d.,_\s]*:.*", written):
        raise InputError(f"{text}: a range is start:stop:step, such as 0.1:1.5:0.1.")
    try:
        [values] = read_toml(f"values = [{written}]").values()
    except ValueError:
        values = [parse_value(word, text) for word in written.split(",")]
    if not values or len({spell(value) for value in values}) < len(values):
        raise InputError(f"{text}: list one or more values, each once.")
    return Axis(path, values)


def _span(text: str, start: Decimal, stop: Decimal, step: Decimal) -> list[Any]:
    """Decimal arithmetic, so that 0.1:1.5:0.1 has 0.3 in it and ends at 1.5."""
    if not step or (stop - start) / step < 0:
        raise InputError(f"{text}: steps of {step} never get from {start} to {stop}.")
    count = int((stop - start) / step) + 1
    _require_few(count)
    values = (start + step * index for index in range(count))
    return [int(value) if value == int(value) else float(value) for value in values]


def _require_few(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(f"That sweep has {points:,} points; the limit is {MAX_POINTS:,}.")
