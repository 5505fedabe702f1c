"""What was sold, as a trace keeps it."""

from typing import Any, NamedTuple, Self

import numpy as np

from engine.airfare.schema import MarketScenario
from engine.arrays import Array, Floats
from engine.jit.compiling import jitable
from engine.storage.trace import Column, Columns, Layout

NOT_KEPT = np.zeros(0, "<u2")


class Sales(NamedTuple):
    """The market's columns of a trace. The last two are empty if no booking can be lost."""

    booked: Array  # when the segment began
    action: Array
    sold: Array
    reward: Floats
    cancelled: Array = NOT_KEPT
    no_shows: Array = NOT_KEPT  # in a flight's last row

    @staticmethod
    def layout(scenario: MarketScenario) -> Layout:
        seats = Column("<u2", low=0, high=scenario.booking_limit)
        action = Column("u1", low=0, high=len(scenario.adjustments) - 1)
        layout = {"booked": seats, "action": action, "sold": seats, "reward": Column("<f8", low=0)}
        losses = {"reward": Column("<f8"), "cancelled": seats, "no_shows": seats}
        return layout | losses if scenario.loses_bookings else layout

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(*(columns.get(field, NOT_KEPT) for field in cls._fields))

    @jitable
    def held(self, rows: int | slice) -> Any:
        """The bookings held once those rows' segments were sold."""
        held = self.booked[rows] + self.sold[rows]
        return held - self.cancelled[rows] if len(self.cancelled) else held

    def showed(self, rows: int | slice) -> Any:
        """The passengers who turned up, for rows that end a flight."""
        return self.held(rows) - self.no_shows[rows] if len(self.no_shows) else self.held(rows)
