"""From flights to the demand that explains them, and the scenario that holds both."""

from typing import Any

import numpy as np

from engine.airfare.scenario import MAX_FARES
from engine.arrays import Floats
from engine.fit.bookings.logged_policy import choose_bands, opening_ranges, policy_table
from engine.fit.bookings.popularity import popularity
from engine.fit.bookings.rows import read_bookings
from engine.fit.bookings.seat_demand import Observed, SeatDemand
from engine.fit.bookings.segments import cut_into_segments
from engine.fit.price_list import nearest, price_list
from engine.fit.reading.log import Log, significant
from engine.formatting import plain

LOGGED = "logged"
_FARE_STEPS = 64  # a fare between the listed ones is placed to within this part of their range
_POPULARITIES = 1.03 ** np.arange(-100.0, 101)
_CHI_SQUARE_99_9 = 10.83
_MOST_ROUNDS = 8


class BookingModel:
    def __init__(self, log: Log) -> None:
        rows = read_bookings(log)
        self.flights = flights = cut_into_segments(log, rows)
        self.tried, self.base_fare = _fares_tried(log, flights.tried)
        keep_all = log.called("adjustment") and len(self.tried) <= MAX_FARES
        self.fares = self.tried if keep_all else price_list(self.tried)
        self.percents = self._percent(self.fares)
        self.actions = nearest(self.fares, flights.fare)
        self.bands = choose_bands(log, flights)
        seen = self._observed(np.ones(flights.sold.shape))
        if len(np.unique(seen.segment * 1e6 + seen.percent)) == len(np.unique(seen.segment)):
            raise log.error(
                "all flights had the same fare at the same time before departure, so the log "
                "cannot tell the effect of the fare from that of the time."
            )
        demand = SeatDemand(seen, len(flights.segment_days), self.percents)
        self.flights_differ = False
        demand = self._allowing_for_popularity(demand)
        self.hidden, self.candidates = demand.hidden, demand.candidates()
        normal = self.candidates[0].name.startswith("normal")
        sloped = demand.simplest[normal]
        flat = (demand.normal if normal else demand.poisson)(flat=True)
        # AIC has already charged 2 for the slope.
        clear = not (sloped and flat) or flat.aic + 2 - sloped.aic > 3.841
        self.trend = int(np.sign((sloped or self.candidates[0]).slope)) * clear
        if self.trend > 0:
            raise log.error(
                "demand rises with the fare in this log, so it cannot say which fares are best.",
                "That happens when fares were raised on busy flights, or when routes or seasons "
                "are mixed. Compare like with like by --where COLUMN=VALUE.",
            )

    def _allowing_for_popularity(self, demand: SeatDemand) -> SeatDemand:
        """Demand and each flight's popularity depend on each other, so they are fitted in turn."""
        segments, last = len(self.flights.segment_days), np.zeros(())
        for _ in range(_MOST_ROUNDS):
            model = min(filter(None, demand.simplest), key=lambda m: m.aic)
            means = model.means(self.percents)
            busy = popularity(self.flights, means[np.arange(segments), self.actions])
            self.flights_differ |= busy.evidence > _CHI_SQUARE_99_9
            if not self.flights_differ or np.abs(means - last).max() < 0.002 * means.max():
                break
            demand, last = SeatDemand(self._observed(busy.factors), segments, self.percents), means
        return demand

    def _percent(self, fares: Floats) -> Floats:
        return np.round(100 * fares / self.base_fare - 100, 6) + 0.0

    def _observed(self, factors: Floats) -> Observed:
        flights, on_sale = self.flights, self.flights.on_sale
        grid = np.union1d(self.fares, np.linspace(self.fares[0], self.fares[-1], _FARE_STEPS))
        shape = (on_sale.shape[1], len(grid), flights.capacity + 1, 2, len(_POPULARITIES))
        parts = (np.arange(shape[0]), nearest(grid, flights.fare), flights.sold, flights.sold_out)
        cells = np.ravel_multi_index((*parts, nearest(_POPULARITIES, factors)), shape)
        outcomes, times = np.unique(cells[on_sale], return_counts=True)
        segment, place, sold, censored, busy = np.unravel_index(outcomes, shape)
        fares = grid[place]
        action = nearest(self.fares, fares)
        outcome = (sold, censored > 0, _POPULARITIES[busy])
        return Observed(segment, action, self._percent(fares), *outcome, times.astype(float))

    def scenario_data(self) -> dict[str, Any]:
        flights = self.flights
        table = policy_table(flights, self.actions, self.bands, self.percents)
        return {
            "study": "airfare",
            "capacity": flights.capacity,
            "base_fare": self.base_fare,
            "adjustments": self.percents.tolist(),
            "segment_days": flights.segment_days,
            "bands": self.bands.lowest.tolist(),
            "start": opening_ranges(flights, self.bands),
            "demand": self.candidates[0].demand,
            "policies": {LOGGED: {"table": table}},
        }


def _fares_tried(log: Log, logged: Floats) -> tuple[Floats, float]:
    """The distinct fares, and the base fare: the one most often logged."""
    tried, times = np.unique(significant(logged, 7), return_counts=True)
    if len(tried) < 2:
        raise log.error(
            f"only one fare was tried, {plain(tried[0])}, so the log cannot say how demand changes "
            "with the fare."
        )
    base = float(tried[times.argmax()])
    if (adjustment := log.called("adjustment")) and (price := log.find("price")):
        # A trace gives each fare's percent above its scenario's base fare.
        bases = 100 * log.amounts(price) / (100 + log.numbers(adjustment)).clip(1e-6, 1e6)
        if np.allclose(bases, bases[0], rtol=1e-6, atol=0):
            base = float(significant(bases, 10)[0])
    if tried[-1] > 1_000 * base or tried[0] < base / 1_000:
        raise log.error(
            f"fares run from {plain(tried[0])} to {plain(tried[-1])}, over 1,000 times apart. Mend "
            "the odd ones, or leave them out with --where."
        )
    return tried, base
