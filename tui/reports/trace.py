"""A trace as a table for people, a line for each row, printed as it is made."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from engine.airfare.run import AirfareRun
from engine.bandit.run import BanditRun
from engine.formatting import decimals_for


class _Column(NamedTuple):
    key: str
    width: int
    align: str = ">"
    written: Callable[[Any], str] = str


def _names(key: str, names: Collection[str]) -> _Column:
    return _Column(key, max(map(len, names), default=0), "<")


def _money(key: str, largest: float, decimals: int) -> _Column:
    written = f"{{:.{decimals}f}}".format
    return _Column(key, len(written(-largest)), written=written)


def _price(key: str, prices: Iterable[float]) -> _Column:
    written = "{:.10g}".format
    return _Column(key, max(len(written(price)) for price in prices), written=written)


def _bandit_columns(run: BanditRun) -> list[_Column]:
    scenario, top = run.scenario, max(run.scenario.prices)
    totals = ("revenue", "regret", "expected_regret")
    return [
        _names("strategy", run.names),
        *[_names("segment", scenario.segments)] * bool(scenario.segments),
        _price("price", scenario.prices),
        _Column("bought", 3, written=("no", "yes").__getitem__),
        _money("reward", top, decimals_for(top)),
        *(_money(key, top * run.steps, decimals_for(top)) for key in totals),
        _names("reason", ()),
    ]


def _airfare_columns(run: AirfareRun) -> list[_Column]:
    scenario = run.scenario
    most = scenario.capacity * scenario.base_fare
    return [
        _Column("flight", len(str(scenario.episodes))),
        _names("policy", run.names),
        _names("evaluator", scenario.evaluators),
        _Column("state", len(f"P{scenario.segments}O{len(scenario.bands)}")),
        _Column("booked", 5),
        _price("fare", map(scenario.fare, scenario.adjustments)),
        _Column("sold", 4),
        _money("reward", most, decimals_for(most, 5)),
        _Column("next_state", 0),
        *(_money(key, most, decimals_for(most, 5)) for key in ("before", "target")),
        _money("alpha", 1, 4),
        _money("after", most, decimals_for(most, 5)),
    ]


def text_lines(run: Any, rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    columns = _airfare_columns(run) if isinstance(run, AirfareRun) else _bandit_columns(run)
    columns.insert(0, _Column("step", len(str(run.steps))))
    layout = "  ".join(f"{{:{c.align}{max(c.width, len(c.key))}}}" for c in columns)
    yield layout.format(*(column.key for column in columns)).rstrip() + "\n"
    for row in rows:
        cells = ["-" if (value := row[c.key]) is None else c.written(value) for c in columns]
        yield layout.format(*cells).rstrip() + "\n"
