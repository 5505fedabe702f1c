"""An A/B test: every price in turn until the test ends, then its best mean for good."""

from typing import Annotated, ClassVar, Literal

from engine.bandit.decision import Decision, Reason
from engine.bandit.shop import Arm, Choice, Shop
from engine.bandit.strategy import STRATEGIES, Strategy
from engine.config.schema import Probability
from engine.config.settings import about
from engine.jit.compiling import jitable


class Test:
    ended_at: float  # the step; 0 while it is on


class Result:
    test_mean: float


@STRATEGIES.register
class ExploreThenCommit(Strategy):
    TITLE: ClassVar = "Explore then commit"
    IDEA: ClassVar = "An A/B test, then its winner."
    SCORE: ClassVar = "result"
    STATE: ClassVar = Test
    ARM_STATE: ClassVar = Result
    QUICK: ClassVar = True

    kind: Literal["explore-then-commit"] = "explore-then-commit"
    test_share: Annotated[
        Probability, about("Test share", "The share of all customers that the test lasts for.")
    ] = 0.2

    @jitable
    def update(self, shop: Shop) -> None:
        test: Test = shop.state()
        if test.ended_at:
            return
        over = shop.step > round(self.test_share * shop.steps)
        for arm in range(len(shop.prices)):
            shop.arm_states[arm].test_mean = shop.means[arm]
            over = over and shop.pulls[arm] > 0
        test.ended_at = shop.step if over else 0

    @jitable
    def score(self, arm: Arm, shop: Shop) -> float:
        result: Result = shop.arm_states[arm.number]
        return result.test_mean

    @jitable
    def choose(self, best: int, shop: Shop) -> Choice:
        test: Test = shop.state()
        if test.ended_at:
            return best, Reason.COMMITTED
        return (shop.turn - 1) % len(shop.prices), Reason.TESTING

    def sentence(self, decision: Decision, price: str) -> str:
        if decision.reason == Reason.TESTING:
            return f"Picked {price}: the test is on, and it is this price's turn."
        return f"Picked {price}: it won the test, and the choice is final."
