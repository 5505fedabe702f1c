"""A decision as a trace keeps it, and the forms in which a strategy shows its reasoning.

A screen that can draw each form can draw every strategy. Arrays have an entry for each price.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.experiment.statistics import ratio


class Reason(IntEnum):
    """Why a price was picked. Recordings store these numbers, so they never change."""

    HIGHEST_SCORE = 0
    NO_SALE_YET = 1
    EXPLORING = 2
    UNTRIED = 3
    FIXED = 4
    DRAWN = 5  # the scores are chances
    TESTING = 6
    COMMITTED = 7
    OWN_RULE = 8  # a plugin named a price without scores
    PACED = 9  # by lot between two offers, to make the stock last
    SOLD_OUT = 10


UNSCORED = (Reason.FIXED, Reason.NO_SALE_YET, Reason.OWN_RULE, Reason.SOLD_OUT)
# Two more arms follow the listed prices, this far on: no offer, and a strategy's unlisted price.
NOTHING, UNLISTED = 0, 1
EXTRA_ARMS = 2


class Counts(NamedTuple):
    pulls: Floats
    sales: Floats
    means: Floats  # NaN while untried

    @property
    def shares(self) -> Floats:
        return self.pulls / max(1.0, self.pulls.sum())

    @property
    def rates(self) -> Floats:
        return ratio(self.sales, self.pulls)


class Decision(NamedTuple):
    """What a strategy had before it at one step, and what it picked."""

    arm: int
    reason: Reason
    scores: Floats
    prices: Floats
    margins: Floats
    known: Counts
    logged: Floats  # [field, arm]: the state that its `LOG` names
    stock: float  # units left; infinite if there is no limit
    customers_left: int  # this one included

    @property
    def means(self) -> Floats:
        """As a rule sees them: 0 while untried."""
        return np.nan_to_num(self.known.means)


class Scores(NamedTuple):
    """A number for each price; NaN if the strategy gave none."""

    scores: Floats


class Coin(NamedTuple):
    """The best mean wins, unless a coin says to explore."""

    means: Floats
    chance: float  # of exploring
    explored: bool | None  # None if it was not tossed


class Bonuses(NamedTuple):
    """The highest mean + bonus wins. An untried price's bonus is infinite."""

    means: Floats
    bonuses: Floats
    scaled: bool  # in shares of the best mean, and not in money

    @classmethod
    def of(cls, means: Floats, scores: Floats, scaled: bool) -> "Bonuses":
        return cls(means, scores - means, scaled)


class Beliefs(NamedTuple):
    """A price's reward is believed to be margin × Beta(a, b). The highest draw wins."""

    margins: Floats
    a: Floats
    b: Floats
    draws: Floats  # in money


class Band(NamedTuple):
    """Likely rewards, in money, that are joined from price to price. The highest score wins."""

    low: Floats
    centre: Floats
    high: Floats
    coverage: float
    scores: Floats
    bid: float = 0.0  # what a unit of stock is worth later; it has been taken off each margin


class Chances(NamedTuple):
    """The price is drawn by lot."""

    chances: Floats


Picture = Scores | Coin | Bonuses | Beliefs | Band | Chances


class Reasoning(NamedTuple):
    arm: int
    reason: Reason
    picture: Picture
    sentence: str
