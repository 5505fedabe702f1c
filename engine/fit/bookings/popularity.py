"""How busy each flight was shaping up to be, from its own earlier sales.

Airlines raise fares on flights that are selling well. Unless that is allowed for, high fares go
with high sales, and look far less costly than they are.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from engine.arrays import Floats
from engine.fit.bookings.segments import Flights

# The range of k below, in flights' worth of ordinary sales.
_BLENDS = (0.01, 10)


class Popularity(NamedTuple):
    factors: Floats  # [flight, segment]: demand over the average flight's, as the segment began
    evidence: float  # that flights differ at all, as a chi-square with one degree of freedom


def popularity(flights: Flights, expected: Floats) -> Popularity:
    """(k + sold so far) / (k + expected so far), with the k that best predicts the next sales.

    `expected[flight, segment]` is the average flight's demand at the fare that was set.
    """
    expected = np.maximum(expected, 0.1)
    due, left = expected.cumsum(axis=1) - expected, flights.capacity - flights.booked
    sold, usual = flights.booked - flights.booked[:, :1], expected.sum(axis=1).mean()

    dearer = flights.fare - flights.fare.mean(axis=0)

    def factors(blend: float) -> Floats:
        return np.asarray((blend * usual + sold) / (blend * usual + due))

    def misfit(busy: Floats | float) -> float:
        """Less the part that another slope in the fare would remove, since that is refitted."""
        errors = (flights.sold - np.minimum(busy * expected, left)) / np.sqrt(expected)
        tilt = busy * np.sqrt(expected) * dearer * (busy * expected < left)
        return float((errors**2).sum() - (errors * tilt).sum() ** 2 / max((tilt**2).sum(), 1e-30))

    found = minimize_scalar(
        lambda log: misfit(factors(np.exp(log))), bounds=np.log(_BLENDS), options={"xatol": 0.02}
    )
    best = factors(np.exp(found.x))
    return Popularity(best, flights.on_sale.sum() * (1 - misfit(best) / max(misfit(1.0), 1e-9)))
