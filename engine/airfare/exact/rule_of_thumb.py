"""The revenue manager's rule of thumb: plan as if demand were certain, and again each segment.

This is the deterministic problem of Gallego and van Ryzin (1994), solved afresh from each state,
with one fare a segment. Every random count is replaced by its mean, so seats come in fractions.
"""

import numpy as np

from engine.airfare.market.rules import Market, sell
from engine.arrays import Floats, Ints

# Values are interpolated between points this many to a seat, or fewer on a large market.
FINEST, MOST_POINTS = 32, 2_000_000


def rule_of_thumb(market: Market, demand: Floats) -> Ints:
    """[segment, seats booked]: the best action if `demand[segment, action]` were sure.

    V(n) = max [fare × sold + V′(staying + sold)]
    """
    fine = int(np.clip(MOST_POINTS // (demand.size * market.limit), 1, FINEST))
    counts, attrition = np.arange(fine * market.limit + 1) / fine, market.attrition
    actions = np.zeros((market.segments, market.limit + 1), np.int64)
    dearest_first = np.argsort(-market.fares)  # so that a tie goes to the dearer fare
    later = np.zeros(len(counts))
    for segment in reversed(range(market.segments)):
        staying, fares = counts * (1 - attrition.cancel[segment]), market.net_fares[segment]
        _, held, earned = sell(staying, demand[segment, :, None], fares[:, None], market.limit)
        q = earned + np.interp(held, counts, later)
        if market.costs_denials(segment):
            q -= market.denied_cost * np.maximum(held * attrition.show_up - market.capacity, 0)
        actions[segment] = dearest_first[q[dearest_first, ::fine].argmax(axis=0)]
        later = q.max(axis=0)
    return actions
