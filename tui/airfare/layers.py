"""What a map of states can be coloured by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.airfare.learning.explanation import State
from engine.airfare.market.bands import Bands
from engine.airfare.solution import Solution
from engine.arrays import Array, Floats
from engine.config.schema import YOU
from engine.formatting import amount
from tui.airfare.state_map import Labels, StateMap
from tui.airfare.words import AirfareScene, Words, fare_name
from tui.draw.axes import round_numbers
from tui.draw.scales import Levels, Scale
from tui.draw.text import Line

# A state met less often than this is not worth naming until a flight has been there.
RARE = 0.002
# An error of this share of the largest true value takes the strongest colour.
LARGE_ERROR = 0.12


class Layer(NamedTuple):
    colours: Array  # [segment, band]
    labels: Labels
    legend: Callable[[int], Line]  # from the room for it
    bands: Bands | None = None  # if they are not the map's own

    def draw(self, chart: StateMap) -> StateMap:
        chart.paint(self.colours, self.bands)
        chart.label(self.labels, self.colours, self.bands)
        return chart


def evaluated(scene: AirfareScene) -> str:
    """The track whose values are shown: learners have none, so the baseline stands in."""
    scenario = scene.run.scenario
    return scenario.contenders[0] if scene.focus in scenario.learners else scene.focus


def true_values(scene: AirfareScene) -> Floats | None:
    """None while the truth is hidden, and for a person, whose policy is not known."""
    if scene.hidden or evaluated(scene) == YOU:
        return None
    return scene.run.solution_at(scene.step).policies[evaluated(scene)].true_values


def money_labels(words: Words, value: float, *, signed: bool = False) -> list[str]:
    """From the longest to the shortest."""
    bare = amount(value, int(abs(value) < 9.95), signed=signed)
    if abs(value) >= 9_999.5:
        bare = amount(value / 1000, 0, signed=signed) + "k"
    return [words.money(value, signed=signed), words.rounded(value, signed=signed), bare]


def _beside(
    words: Words, first: Floats, second: Floats | None, name: str, *, signed: bool = False
) -> Labels:
    """One figure, with another named under it or beside it if there is room."""

    def labels(state: State) -> Sequence[Sequence[str]]:
        if np.isnan(first[state]):
            return []
        full, short, bare = money_labels(words, first[state], signed=signed)
        alone = [[full], [short], [bare]]
        if second is None or np.isnan(second[state]):
            return alone
        other = [f"{name} {text}" for text in money_labels(words, second[state])]
        pairs = [[full, other[0], ""], [full, other[1]], [full, other[2]]]
        return [*pairs, [short, other[2]], *alone]

    return labels


def _value_scale(values: Floats) -> Scale:
    """From 0, unless the cost of passengers left behind takes some values below it."""

    def end(size: float) -> float:
        return next(round_numbers(size, (1, 1.2, 1.5, 1.8, 2.4, 3, 3.6, 4.8, 6, 9)))

    known = np.nan_to_num(values)
    top, loss = float(known.max(initial=0)), -float(known.min(initial=0))
    return Scale.sequential(end(top or loss or 1), -end(loss) if loss > top / 100 else 0)


def value_layer(words: Words, learned: Floats, truth: Floats | None, most: float) -> Layer:
    """`most` tops the scale when there is no truth to set it by."""
    scale = _value_scale(np.array(most) if truth is None else truth)
    labels = _beside(words, learned, truth, "true")
    return Layer(scale.colour(learned), labels, lambda _: scale.legend(words.rounded))


def truth_layer(words: Words, learned: Floats, truth: Floats) -> Layer:
    return value_layer(words, truth, truth, 0)._replace(
        labels=_beside(words, truth, learned, "learned")
    )


def error_layer(words: Words, learned: Floats, truth: Floats, *, of_values: bool = False) -> Layer:
    """Labelled with the errors, or else with the values themselves."""
    layer = signed_layer(
        words, learned - truth, LARGE_ERROR * float(np.nan_to_num(abs(truth)).max())
    )
    if of_values:
        return layer._replace(labels=_beside(words, learned, truth, "true"))
    return layer._replace(labels=_beside(words, learned - truth, truth, "true", signed=True))


def signed_layer(words: Words, amounts: Floats, limit: float) -> Layer:
    scale = Scale.diverging(next(round_numbers(limit or 1, (1, 2, 3, 5))))
    labels = _beside(words, amounts, None, "", signed=True)

    def end(value: float) -> str:
        return (
            words.money(value, 0, signed=True) if abs(value) >= 1 else words.gap(value, signed=True)
        )

    return Layer(scale.colour(amounts), labels, lambda _: scale.legend(end))


def visits_layer(visits: Array, flights: int) -> Layer:
    scale = Scale.sequential(1)
    shares = np.where(visits > 0, visits / max(flights, 1), np.nan)
    return Layer(
        scale.colour(shares),
        lambda state: [[f"{visits[state]:,}"]] if visits[state] else [],
        lambda _: scale.legend(lambda share: f"{share:.0%}"),
    )


def fare_layer(listed: Sequence[float], adjustments: Floats, bands: Bands | None = None) -> Layer:
    """`adjustments[segment, band]`, NaN where unknown. A mix of fares is shown by its mean."""
    levels = Levels.about_zero(listed)

    def labels(state: State) -> Sequence[Sequence[str]]:
        value = float(adjustments[state])
        if np.isnan(value):
            return []
        name = fare_name(value) if value in listed else "~" + fare_name(round(value))
        return [[name], [name.removesuffix("%")]]

    return Layer(
        levels.colour(adjustments),
        labels,
        lambda room: levels.legend(fare_name, room),
        bands,
    )


def best_fares_layer(solution: Solution) -> Layer:
    """The optimum sees each seat count. A full flight has no best fare, unless some may cancel."""
    listed, actions = solution.scenario.adjustments, solution.optimum.actions
    fares = np.array(listed)[actions]
    fares[solution.market.attrition.cancel == 0, -1] = np.nan
    return fare_layer(listed, fares, Bands.each_count(solution.market.limit))


def fare_error_layer(points: Floats, limit: float) -> Layer:
    """How far fares are from the best ones, in points of the base fare."""
    scale = Scale.diverging(limit or 1)
    return Layer(
        scale.colour(points),
        lambda state: [] if np.isnan(points[state]) else [[amount(points[state], 0, signed=True)]],
        lambda _: scale.legend(lambda end: "dear" if end > 0 else "cheap"),
    )
