"""Making a stock last, by the linear programme of Ferreira, Simchi-Levi and Wang (2018).

Offer each price to a share of the customers, so as to earn the most while selling no faster than
a given rate. Draw each price as a point (chance of a sale, reward), with no offer at (0, 0):
the best mix lies on the upper edge of those points' hull, so it needs at most two of them.
"""

from math import sqrt
from typing import NamedTuple

from engine.arrays import Floats
from engine.jit.compiling import jitable

REACH = 2  # standard deviations
MISJUDGING = 3  # more than 1, as the sales are spread over several prices


class Mix(NamedTuple):
    """Two arms, of which the one after the last price is to offer nothing."""

    slow: int
    fast: int
    fast_share: float
    reward: float  # a customer


@jitable
def best_mix(rewards: Floats, margins: Floats, rate: float) -> Mix:
    """`rewards` are margin × chance for each price. `rate` is in sales a customer."""
    slow = fast = len(rewards)
    slow_chance = slow_reward = fast_chance = fast_reward = bid = 0.0
    while True:
        # The point that lies furthest above the line through the two; its slope is a bid price.
        found, height = -1, slow_reward - bid * slow_chance + 1e-12 * fast_reward
        for arm in range(len(rewards)):
            if margins[arm] > 0 and rewards[arm] * (1 - bid / margins[arm]) > height:
                found, height = arm, rewards[arm] * (1 - bid / margins[arm])
        if found < 0:
            share = (rate - slow_chance) / (fast_chance - slow_chance) if fast != slow else 0.0
            return Mix(slow, fast, share, slow_reward + share * (fast_reward - slow_reward))
        reward, chance = rewards[found], rewards[found] / margins[found]
        if chance > rate:
            fast, fast_chance, fast_reward = found, chance, reward
        elif bid == 0:  # the price that earns most is slow enough
            return Mix(found, found, 1.0, reward)
        else:
            slow, slow_chance, slow_reward = found, chance, reward
        bid = (fast_reward - slow_reward) / (fast_chance - slow_chance)


@jitable
def bid_price(
    rewards: Floats, margins: Floats, stock: float, customers: int, sales: float
) -> float:
    """What one more unit adds to the best mix's revenue.

    It is averaged over nearby stocks, since the sales to come are in doubt: by luck, with a
    variance of about `stock`, and because the chances rest on only so many `sales`.
    """
    doubt = REACH * sqrt(stock + MISJUDGING * stock**2 / (1 + sales))
    fewer, more = max(stock - doubt, 0.0), stock + doubt
    least = best_mix(rewards, margins, fewer / customers).reward
    most = best_mix(rewards, margins, more / customers).reward
    return (most - least) * customers / (more - fewer)
