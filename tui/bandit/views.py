"""How the bandit panels share the screen."""

from tui.bandit.allocation import history_panel, shares_panel
from tui.bandit.demand import demand_panel, revenue_panel
from tui.bandit.prices import BanditScene, price_panel, why
from tui.bandit.race import lead_panel, regret_panel, standings_panel
from tui.draw.palette import FAINT
from tui.draw.text import Block, indented, line, panels, paragraph, sized

ROOMY = 28  # rows


def pulls(scene: BanditScene, width: int, height: int) -> Block:
    table_height = min(
        len(scene.run.scenario.prices) + 3, max(height - 9, 8) if height < ROOMY else height // 2
    )
    block = panels(width, table_height, price_panel(scene)) + _why(scene, width)
    rest = height - len(block)
    lower = rest // 2 if rest >= 20 else 0
    race = standings_panel(scene, 36 if width < 150 else 70)
    if rest - lower >= 6:
        block += panels(width, rest - lower, lead_panel(scene), race)
    return block + panels(
        width, lower, history_panel(scene), revenue_panel(scene)._replace(width=race.width)
    )


def race(scene: BanditScene, width: int, height: int) -> Block:
    block = panels(width, min(len(scene.run.names) + 3, height // 2), standings_panel(scene))
    if not scene.hidden and height >= ROOMY:
        words = (
            "Regret is the revenue lost against always charging the best price. Expected regret "
            "leaves out luck: it counts only what the prices chosen cost on average."
        )
        block += indented(paragraph(words, width - 2, FAINT))
    rest = height - len(block)
    lower = rest * 2 // 5 if rest >= 22 and not scene.hidden else 0
    block += panels(width, rest - lower, lead_panel(scene))
    return block + panels(width, lower, regret_panel(scene))


def allocation(scene: BanditScene, width: int, height: int) -> Block:
    rows = len(scene.run.names) + 3 + 2 * bool(scene.run.scenario.segments)
    block = panels(width, min(rows, height // 2), shares_panel(scene))
    rest, prices = height - len(block), len(scene.run.scenario.prices)
    strip = 3 + prices * max(1, min(2, (rest - 3) // prices))
    block += panels(width, min(strip, rest), history_panel(scene))
    rest = height - len(block)
    if rest >= 8:
        return block + panels(width, rest, lead_panel(scene))
    return block + _why(scene, width) * (rest >= 2)


def demand(scene: BanditScene, width: int, height: int) -> Block:
    rows = len(scene.run.scenario.prices) + 3
    above = panels(width, rows, price_panel(scene)) if height - rows >= 20 else []
    above = above or [line(" ", price_panel(scene).title)]
    below = _why(scene, width)
    charts = panels(
        width, height - len(above) - len(below), demand_panel(scene), revenue_panel(scene)
    )
    return above + charts + below


def _why(scene: BanditScene, width: int) -> Block:
    rows = 2 if width < 150 else 1
    return indented(sized(why(scene, width - 2, rows), width - 2, rows))


VIEWS = {"pulls": pulls, "race": race, "allocation": allocation, "demand": demand}
