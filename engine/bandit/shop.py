"""What a strategy's rule may see when a customer comes. Nothing here tells it the demand."""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.bandit.decision import Reason
from engine.jit.beta import beta, quick_beta
from engine.jit.compiling import jitable
from engine.jit.streams import bits, uniform

Choice = tuple[int, Reason]


class Arm(NamedTuple):
    """One price."""

    number: int
    margin: float  # the price less the unit cost
    pulls: float
    sales: float
    mean: float  # reward a pull; 0 while untried
    scaled_mean: float  # divided by the largest mean, if any has earned
    inverse_root_pulls: float  # 1 / √pulls


class Shop(NamedTuple):
    """One run, or one segment of it for a strategy that learns by segment.

    Arrays have an entry for each price. Counts are of the pulls that the strategy has been told of
    and has not forgotten.
    """

    prices: Floats
    margins: Floats
    pulls: Floats
    sales: Floats
    means: Floats
    scores: Floats  # this step's, once `score` has given them
    top_margin: float  # the largest in size, by which a reward can be scaled
    top_mean: float
    log_t: float  # ln t, where t is 1 + all the pulls
    step: int  # this customer's number, from 1
    turn: int  # the same, counting only this shop's customers
    steps: int
    stock: float  # units left, whatever it has been told; infinite if there is no limit
    arm_states: Any  # an instance of the strategy's ARM_STATE for each price
    tables: Any  # what its `tables` returned
    key: np.uint64  # of its own random stream
    hurried: bool  # whether a slow draw may give NaN, for the loop to ask again
    run: int
    states: Any  # [run]

    @jitable
    def state(self) -> Any:
        """An instance of the strategy's STATE."""
        return self.states[self.run]

    @jitable
    def customers_left(self) -> int:
        """This one included."""
        return self.steps - self.step + 1

    @jitable
    def coin(self) -> float:
        """This step's uniform draw from [0, 1)."""
        return uniform(self.key, 2 * self.step + 1)

    @jitable
    def any_arm(self) -> int:
        return int(uniform(self.key, 2 * self.step) * len(self.prices))

    @jitable
    def beta(self, arm: Arm, a: float, b: float) -> float:
        """This step's draw from Beta(a, b) for one price."""
        key = bits(self.key, self.step * len(self.prices) + arm.number)
        return quick_beta(a, b, key) if self.hurried else beta(a, b, key)

    @jitable
    def draw_by_scores(self) -> Choice:
        """Turn the scores into chances in the same proportions, and draw a price by them."""
        scores, total = self.scores, 0.0
        for arm in range(len(scores)):
            total += scores[arm]
        left, drawn = uniform(self.key, 2 * self.step), 0
        for arm in range(len(scores)):
            scores[arm] /= total
            left -= scores[arm]
            drawn += left >= 0
        return min(drawn, len(scores) - 1), Reason.DRAWN
