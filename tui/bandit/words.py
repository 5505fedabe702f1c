"""What all the bandit's views say, and read from a scene, in the same way."""

import numpy as np

from engine.arrays import Floats
from engine.bandit.decision import Counts
from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.config.schema import YOU
from engine.formatting import amount, decimals_for, plain
from tui.clicks import clickable
from tui.draw.axes import Horizontal, growing_end
from tui.draw.text import Block, Line, Part, bold, faint, indented, line, sized, wrapped
from tui.scene import Scene, label_of

BanditScene = Scene[BanditRun]
NO_CUSTOMER = "No customer yet. Each will see one price, and buy or leave."
ROOMY = 28  # rows


def heading(title: str, note: str = "") -> Line:
    return line(bold(title), faint(f" {note}" if note else ""))


def sentence(words: Part, width: int) -> Block:
    """The view in words. It always takes the same room, so that the picture holds still."""
    if width >= 150:
        return [[], *indented(sized(wrapped(words, width - 2, 1), width - 2, 1))]
    return indented(sized(wrapped(words, width - 2, 2), width - 2, 2))


def focusing(scenario: BanditScenario, name: str, part: Part) -> Line:
    """A click puts the contender in focus. Counted from the end: a person playing is first."""
    names = scenario.contenders
    return clickable(part, f"focus_on({0 if name == YOU else names.index(name) - len(names)})")


def named(scenario: BanditScenario, name: str, focus: str) -> Line:
    return focusing(scenario, name, label_of(scenario, name, focus))


def has(scene: BanditScene, name: str) -> Line:
    return line(scene.label(name), " have " if name == YOU else " has ")


def price_of(scene: BanditScene, arm: int) -> str:
    return plain(scene.run.scenario.prices[arm])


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


def segment_shown(scene: BanditScene) -> int | None:
    """A person about to choose sees the next customer's segment; a strategy, this one's."""
    if scene.focus == YOU and scene.run.scenario.segments and scene.upcoming is not None:
        return scene.upcoming
    return scene.run.segment_in_mind(scene.focus, scene.step)


def counts_shown(scene: BanditScene) -> Counts:
    """What a strategy chose by; a person has the latest answer too, to choose the next by."""
    if scene.focus == YOU:
        return scene.run.counts(YOU, scene.step, segment_shown(scene))
    return scene.run.known(scene.focus, scene.step)


def whose_counts(scene: BanditScene) -> str:
    """Which customers `counts_shown` covers, if not all."""
    scenario = scene.run.scenario_at(scene.step)
    strategy, notes = scene.run.strategy_at(scene.focus, scene.step), []
    if (segment := segment_shown(scene)) is not None:
        notes.append(f"in {list(scenario.segments)[segment]}")
    if strategy.forgetting != (0, 1):
        notes.append("as remembered")
    elif not scenario.sees_everything(strategy):
        notes.append("as last reported")
    return ", ".join(notes)


def true_rewards(scene: BanditScene) -> Floats:
    """What each price earns a customer; NaN while the truth is hidden."""
    market = scene.run.market_at(scene.step)
    rewards = market.margins * market.chances_at(scene.step, segment_shown(scene))
    return rewards * np.nan if scene.hidden else rewards
