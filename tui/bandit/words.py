"""What all the bandit's views say, and read from a scene, in the same way."""

import math
from dataclasses import replace

import numpy as np
from rich.segment import Segment

from engine.arrays import Floats
from engine.bandit.decision import Counts
from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, count, decimals_for, plain
from tui.clicks import clickable
from tui.draw.axes import Horizontal, Vertical, growing_end
from tui.draw.palette import PLAIN
from tui.draw.text import NARROW, Block, Line, Part, indented, line, sized, wrapped
from tui.scene import Scene, label_of

BanditScene = Scene[BanditRun]
NO_CUSTOMER = "No customer yet. Each will see one price, and buy or leave."
ROOMY = 28  # rows
TIE = "\N{BRAILLE PATTERN BLANK}"  # Rich would break a line even at a no-break space


def sentence(words: Part, width: int) -> Block:
    """The view in words. It always takes the same room, so that the picture holds still."""
    rows = 1 + sum(width < least for least in (150, 60, NARROW, 45))
    # Only a contender's label is styled and has a space, at which no line may end.
    tied = [s if s.style == PLAIN else _swapped(s, " ", TIE) for s in line(words)]
    block = [[_swapped(s, TIE, " ") for s in row] for row in wrapped(tied, width - 2, rows)]
    return [*[[]] * (rows == 1), *indented(sized(block, width - 2, rows))]


def _swapped(segment: Segment, old: str, new: str) -> Segment:
    return Segment(segment.text.replace(old, new), segment.style)


def focusing(scenario: BanditScenario, name: str, part: Part) -> Line:
    """A click puts the contender in focus. Counted from the end: a person playing is first."""
    names = scenario.contenders
    return clickable(part, f"focus_on({0 if name == YOU else names.index(name) - len(names)})")


def named(scenario: BanditScenario, name: str, focus: str) -> Line:
    return focusing(scenario, name, label_of(scenario, name, focus))


def has(scene: BanditScene, name: str) -> Line:
    return line(scene.label(name), " have " if name == YOU else " has ")


def price_of(scene: BanditScene, arm: int) -> str:
    prices = scene.run.scenario.prices
    return plain(prices[arm]) if arm < len(prices) else "nothing"


def arm_offered(scene: BanditScene) -> int | None:
    """At this step, if it was a listed price."""
    arm = scene.run.pull(scene.focus, scene.step).arm if scene.step else None
    return arm if arm is not None and arm < len(scene.run.scenario.prices) else None


def offers_in(scene: BanditScene, name: str, rows: range) -> list[str]:
    prices = scene.run.prices_offered(name, rows).tolist()
    return [MISSING if math.isnan(price) else plain(price) for price in prices]


def favourite(scene: BanditScene, name: str) -> tuple[str, float]:
    """The price offered most, and its share of the offers."""
    run, counts = scene.run, scene.run.counts(name, scene.step)
    if counts.pulls.any():
        return price_of(scene, int(counts.pulls.argmax())), float(counts.shares.max())
    unlisted = run.strategy_at(name, scene.step).unlisted_price(run.scenario.prices)
    return (plain(unlisted), 1) if scene.step and unlisted is not None else (MISSING, 0)


def heard(scene: BanditScene) -> int:
    """The customers whose answers have had time to arrive."""
    return max(scene.step - scene.run.scenario_at(scene.step).delay, 0)


def no_news(scene: BanditScene) -> str:
    return "No answer has come yet." if scene.hidden and scene.run.scenario.delay else NO_CUSTOMER


def with_news(scene: BanditScene) -> BanditScene:
    """A person playing must wait for the answers like any strategy."""
    return replace(scene, step=heard(scene)) if scene.hidden else scene


def by_price(scene: BanditScene) -> list[int]:
    """The arms, from the cheapest."""
    return [int(arm) for arm in np.argsort(scene.run.scenario.prices)]


def reward(scene: BanditScene, value: float) -> str:
    """What one customer earns."""
    return amount(value, decimals_for(float(scene.run.markets[0].margins.max())))


def total(scene: BanditScene, value: float) -> str:
    """What many customers earn, or lose."""
    return amount(value, decimals_for(float(scene.run.markets[0].margins.max()), 2))


def customer_axis(scene: BanditScene) -> Horizontal:
    end = growing_end(scene.step, scene.run.steps, 10)
    return Horizontal(0, end, whole=True, title="customers")


def rows_past_100(top: float, height: int) -> int:
    """Those that a chart of percentages up to `top` must leave blank, to have no tick above 100."""
    for spare in range(height - 3):
        axis = Vertical.covering(0, top, height - spare - 1)
        if (axis.rows - 1) // axis.rows_per_tick * axis.step <= 100:
            return spare
    return 0


def segment_shown(scene: BanditScene) -> int | None:
    """A person about to choose sees the next customer's segment; a strategy, this one's."""
    if scene.focus == YOU and scene.run.scenario.segments and scene.upcoming is not None:
        return scene.upcoming
    return scene.run.segment_in_mind(scene.focus, scene.step)


def counts_shown(scene: BanditScene) -> Counts:
    """What a strategy chose by; a person has the latest answer too, to choose the next by."""
    if scene.focus == YOU:
        return scene.run.counts(YOU, heard(scene), segment_shown(scene))
    return scene.run.known(scene.focus, scene.step)


def whose_counts(scene: BanditScene) -> str:
    """Which customers `counts_shown` covers, if not all."""
    scenario = scene.run.scenario_at(scene.step)
    strategy, notes = scene.run.strategy_at(scene.focus, scene.step), []
    if (segment := segment_shown(scene)) is not None:
        notes.append(f"in {list(scenario.segments)[segment]}")
    if strategy.informed:
        notes.append("with the history")
    if strategy.forgetting != (0, 1):
        notes.append("as remembered")
    elif scenario.delay:
        notes.append(f"{count(scenario.delay, 'customer')} late")
    elif scenario.batch_of(strategy) > 1:
        notes.append("as last reported")
    return ", ".join(notes)


def true_rewards(scene: BanditScene, bid: float = 0) -> Floats:
    """What each price earns a customer, beyond `bid` a sale; NaN while the truth is hidden."""
    market = scene.run.market_at(scene.step)
    rewards = (market.margins - bid) * market.chances_at(scene.step, segment_shown(scene))
    return rewards * np.nan if scene.hidden else rewards


def best_arm(scene: BanditScene) -> int | None:
    """With a stock it is the optimum's offer, given the units left, and there may be none."""
    market, step = scene.run.market_at(scene.step), max(scene.step, 1)
    bid = scene.run.bid_price(scene.focus, step)
    if bid > market.margins.max():
        return None
    return int(((market.margins - bid) * market.chances_at(step, segment_shown(scene))).argmax())
