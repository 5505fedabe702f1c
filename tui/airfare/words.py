"""Money, fares and states as people say them."""

import math

from engine.airfare.learning.explanation import State
from engine.airfare.learning.track import Sale
from engine.airfare.market.bands import Bands
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.formatting import amount, count, decimals_for, plain
from tui.draw.headings import heading
from tui.draw.text import Line
from tui.scene import Scene

AirfareScene = Scene[AirfareRun]


def fare_name(adjustment: float) -> str:
    return f"{plain(round(adjustment, 2), signed=True)}%" if adjustment else "base"


class Words:
    def __init__(self, scenario: AirfareScenario) -> None:
        self._scenario, self.say = scenario, scenario.names.say
        most = scenario.capacity * scenario.base_fare
        self._decimals = 0 if most >= 10_000 else max(2, decimals_for(most, 4))

    def money(self, value: float, decimals: int | None = None, *, signed: bool = False) -> str:
        figure = amount(value, self._decimals if decimals is None else decimals, signed=signed)
        if math.isnan(value):
            return figure
        digits, currency = figure.lstrip("+−"), self._scenario.names.currency
        return figure.removesuffix(digits) + currency + " " * currency[-1:].isalpha() + digits

    def gap(self, value: float, *, signed: bool = False) -> str:
        """A difference, with enough decimals not to read as nothing."""
        return self.money(
            value, max(self._decimals, decimals_for(value, 2)) if value else None, signed=signed
        )

    def rounded(self, value: float, *, signed: bool = False) -> str:
        """To about three digits of a whole flight's revenue."""
        most = self._scenario.capacity * self._scenario.base_fare
        decimals = decimals_for(most, 3)
        return self.money(value, 2 if decimals == 1 else decimals, signed=signed)

    def fare(self, fare: float) -> str:
        return self.money(
            fare, 0 if fare >= 10 and fare % 1 == 0 else max(2, decimals_for(fare, 2))
        )

    def price(self, value: float, digits: int = 4) -> str:
        """A mean fare or a bid price, to so many digits of the base fare."""
        return self.money(value, decimals_for(self._scenario.base_fare, digits))

    def losses(self, sale: Sale) -> str:
        """What became of bookings in a step: cancellations, refunds and who turned up."""
        scenario, sold = self._scenario, f"{sale.sold:,} sold"
        if scenario.cancellations:
            sold = f"{sale.cancelled:,} cancelled, {sold}"
        if sale.showed is None:
            paid = sale.sold * sale.fare
            refunds = f", less {self.money(paid - sale.reward)} in expected refunds"
            return f"{sold} for {self.money(paid)}{refunds * (paid > sale.reward * (1 + 1e-9))}."
        over = sale.showed - scenario.capacity
        outcome = self.say(f"leaving {count(-over, 'empty seat')}" if over else "one for each seat")
        if over > 0:
            outcome = f"and {over:,} left behind cost {self.money(over * scenario.denied_cost)}"
        return f"{sold}. {sale.showed:,} of {sale.held:,} turned up, {outcome}."

    def days_to_go(self, segment: int) -> str:
        return f"{count(sum(self._scenario.segment_days[segment:]), 'day')} to go"

    def state(self, state: State, bands: Bands) -> str:
        segment, band = state
        fewest, most = int(bands.lowest[band]), int(bands.ends[band]) - 1
        seats = count(fewest, "seat") if fewest == most else f"{fewest:,}–{most:,} seats"
        return self.say(f"{self.days_to_go(segment)}, {seats} booked")

    def heading(self, title: str, note: str = "", width: int | None = None) -> Line:
        return heading(self.say(title), self.say(note), width)
