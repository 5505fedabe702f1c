"""All about one price."""

from engine.bandit.run import BanditRun
from engine.formatting import amount, decimals_for, percent, plain
from tui.draw.text import Block, Part, bold, line, table
from tui.scene import Scene


def price_in_focus(scene: Scene[BanditRun]) -> int:
    if scene.pick is not None:
        return scene.pick
    return scene.run.pull(scene.focus, scene.step).arm if scene.step else 0


def about_price(scene: Scene[BanditRun], arm: int, width: int) -> Block:
    run, market = scene.run, scene.run.market_at(scene.step)
    decimals = decimals_for(float(market.prices.max()))
    rows: list[list[Part]] = []
    for name in run.names:
        counts = run.counts(name, scene.step)
        seen = amount(counts.pulls[arm], 0), amount(counts.sales[arm], 0)
        learned = percent(counts.rates[arm], 1), amount(counts.means[arm], decimals)
        rows.append([scene.label(name), *seen, *learned])
    if not scene.hidden:
        chance = market.chances_at(scene.step)[arm]
        reward = amount(chance * market.margins[arm], decimals)
        rows.append([bold("true"), "", "", bold(percent(chance, 1)), bold(reward)])
    figures = table(["", "offers", "sales", "buy", "reward an offer"], rows, width=width)
    return [line(bold(f"The price {plain(market.prices[arm])}")), [], *figures]
