"""Updates as a trace holds them, and the tables that they add up to."""

import numpy as np

from engine.airfare.market import Bands
from engine.arrays import Array, Floats


def write_latest(
    bands: Bands, booked: Array, alpha: Floats, results: Array, table: Floats, rows: slice
) -> None:
    """Give each state of `table` the result of its latest update among `rows`."""
    segments = len(table)
    updated = rows.start + np.flatnonzero(alpha[rows] != 0)
    segment = updated - updated // segments * segments  # NumPy's % is several times slower
    latest = np.full(table.size, -1)
    np.maximum.at(latest, segment * len(bands) + bands.of_seats.take(booked[updated]), updated)
    states = np.flatnonzero(latest >= 0)
    table.flat[states] = results[latest[states]]
