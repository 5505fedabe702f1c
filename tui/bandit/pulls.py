"""Why did this strategy offer this price?"""

import re

import numpy as np
from rich.segment import Segment

from engine.bandit.decision import Coin
from engine.formatting import MISSING, count, percent, plain
from tui.bandit.allocation import own_shares
from tui.bandit.figure import SCORE_MARK, Figure, figure_of, reasoning_of
from tui.bandit.lanes import TRUTH_MARK, Lanes, lane_height
from tui.bandit.race import race_panel
from tui.bandit.stock import stock_panel
from tui.bandit.words import (
    NO_CUSTOMER,
    ROOMY,
    BanditScene,
    arm_offered,
    by_price,
    heard,
    offers_in,
    price_of,
    segment_shown,
    sentence,
    whose_counts,
)
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, Spans, chart
from tui.draw.headings import first_to_fit, heading
from tui.draw.marks import chip
from tui.draw.palette import PINK, RULE, SLATE, STEEL, TEAL, TEXT, TRUTH, YELLOW, Ink, style
from tui.draw.text import FRAME, NARROW, Block, Line, Panel, bold, faint, line, panels, width_of

WIDE = 116  # columns, from which the race runs alongside


def pulls(scene: BanditScene, width: int, height: int) -> Block:
    figure = figure_of(scene, reasoning_of(scene))
    foot = sentence(_why(scene), width)
    room = height - len(foot)
    air = [line()] * (height >= ROOMY)
    queue = [*air, *_queue(scene, width), *air]
    if width >= NARROW and _can_spare(scene, figure, room, len(queue)):
        foot, room = queue + foot, room - len(queue)
    side = max(40, width * 3 // 10) if width >= WIDE else 0
    key = line(figure.key, line(bold(TRUTH_MARK), faint(" truth")) * _has_truth(figure))
    names = figure.title, f"{figure.word.title()}s"
    titles = (line(heading(name, whose_counts(scene)), _shelf(scene)) for name in names)
    title = first_to_fit(width - side - FRAME, *titles)
    picture = Panel(title, lambda w, h: _picture(scene, figure, w, h), end=key)
    block = panels(width - side, room, picture)
    if side:
        block = [line(*row) for row in zip(block, _alongside(scene, side, room), strict=True)]
    return block + foot


def _shelf(scene: BanditScene) -> Line:
    if not scene.run.scenario.stock:
        return []
    left = scene.run.stock_left(scene.focus, scene.step)
    return line(" ", chip(f"{left:,} left", TEXT) if left else chip("SOLD OUT", PINK))


def _has_truth(figure: Figure) -> bool:
    return bool(np.isfinite(figure.truth).any())


def _can_spare(scene: BanditScene, figure: Figure, room: int, wanted: int) -> bool:
    """Whether the picture would be as good without so many of its rows."""
    count, rows = len(scene.run.scenario.prices), room - 1 - isinstance(figure.form, Coin)
    if count >= rows - wanted:
        return count >= rows >= 22
    before, after = (min(lane_height(figure, count, each), 3) for each in (rows, rows - wanted))
    return before == after


def _why(scene: BanditScene) -> Line:
    words = scene.run.explain(scene.focus, scene.step) if scene.step else NO_CUSTOMER
    if scene.hidden and heard(scene) < scene.step and arm_offered(scene) is not None:
        wait = count(scene.run.scenario_at(scene.step).delay, "customer")
        words = f"{scene.run.reasoning(scene.focus, scene.step).sentence} The news is {wait} away."
    if scene.pick is not None:
        if (segment := segment_shown(scene)) is not None:
            words += f" The next is in {list(scene.run.scenario.segments)[segment]}."
        words += f" ↑ ↓ pick a price, and Enter offers {price_of(scene, scene.pick)}."
    parts = re.split(r"(\d[\d,]*(?:\.\d+)?(?<!,)%?)", words)
    return line(*(bold(part) if index % 2 else part for index, part in enumerate(parts)))


def _picture(scene: BanditScene, figure: Figure, width: int, height: int) -> Block:
    arms, above = by_price(scene), []
    if isinstance(figure.form, Coin):
        fits = {min(lane_height(figure, len(arms), height - rows), 3) for rows in (1, 2)}
        above = [_coin(figure.form, width), *[[]] * (len(fits) == 1)]
    if len(arms) >= height - len(above):
        # Too many for a lane each: all as a chart, and lanes for those that the words name.
        first = arms[0] if (offered := arm_offered(scene)) is None else offered
        named = [scene.pick, scene.selected, first, figure.rival(first)]
        arms = [arm for arm in dict.fromkeys(named) if arm is not None and arm < len(arms)][:2]
        rows = 1 + 2 * (3 if height >= 22 else 1)
        above += _all_prices(scene, figure, width, height - len(above) - rows)
    return above + Lanes(scene, figure, arms, width, height - len(above)).block()


def _coin(coin: Coin, width: int) -> Line:
    """Each side is as wide as its chance, if its words allow, and the one that came up is lit."""
    sides = f"exploit {percent(1 - coin.chance)}", f"explore {percent(coin.chance)}"
    least, untossed = len(sides[0]) + 5, "not tossed " * (coin.explored is None)
    named = line(bold("The coin "), faint(untossed))
    title = first_to_fit(width - 2 * least - 1, named, bold("Coin "), "")
    room = width - width_of(title) - 1
    explore = int(np.clip(round(coin.chance * room), least, room - least))

    def side(words: str, size: int, lit: bool, colour: int) -> Line:
        label = chip(f"● {words.upper()}", colour) if lit else faint(f" {words} ")
        dash, look = ("━", style(colour)) if lit else ("─", RULE)
        left, odd = divmod(size - len(label.text), 2)
        return line(Segment(dash * left, look), label, Segment(dash * (left + odd), look))

    exploit = side(sides[0], room - explore, coin.explored is False, TEXT)
    return line(title, exploit, " ", side(sides[1], explore, bool(coin.explored), PINK))


def _all_prices(scene: BanditScene, figure: Figure, width: int, height: int) -> Block:
    order, scale = by_price(scene), figure.scale()
    prices, ink = np.array(scene.run.scenario.prices), Ink(STEEL, "•")
    scores = np.clip(figure.scores, scale.low, scale.high)
    series = [Series(prices[order], scores[order], ink, figure.word, "points")]
    if _has_truth(figure):
        series.append(Series(prices[order], figure.truth[order], TRUTH, "truth"))
    if (offered := arm_offered(scene)) is not None:
        mark = Ink(YELLOW, SCORE_MARK)
        series.append(Series(prices[[offered]], scores[[offered]], mark, "offered", "points"))
    low, high = figure.spans or (figure.bars, scores)
    assert low is not None
    spans = [Spans(prices[order], low[order], high[order], ink, filled=True)]
    axis = Horizontal(prices.min(), prices.max(), title="price")
    return chart(width, height, axis, series, spans=spans, y_range=(scale.low, scale.high))


def _queue(scene: BanditScene, width: int) -> Block:
    """Customers in their order, a page at a time: scrolling would resend every cell each step."""
    scenario, track = scene.run.scenario, scene.run.tracks[scene.focus]
    offers = scenario.offers_of(scene.run.strategy_at(scene.focus, scene.step))
    size = max(len(plain(price)) for price in offers if price is not None)
    page = max(1, (width - 1) // (size + 3))
    first = max(scene.step - 1, 0) // page * page
    row: Line = []
    for at, offer in enumerate(offers_in(scene, scene.focus, range(first, scene.step)), first):
        price, known = offer.center(size), at < heard(scene) or offer == MISSING
        if scene.hidden and not known:
            row += line(faint(f" {price}?"), " ")
        elif track["bought"][at]:
            row += line(chip(price, TEAL if known else SLATE), " ")
        else:
            row += line(faint(f" {price} "), " ")
    for _ in range(scene.step, min(first + page, scenario.steps)):
        row += line(faint("○".center(size + 2)), " ")
    key = line(chip("bought", TEAL), "  ")
    if heard(scene) < scene.step:
        key += line(faint("? no news yet") if scene.hidden else chip("no news yet", SLATE), "  ")
    key += line(faint(f"no sale  {f'{MISSING} no offer  ' * bool(scenario.stock)}○ to come"))
    title = heading("Customers", "and the price that each saw" * (width_of(key) + 40 < width))
    return panels(width, 2, Panel(title, [row[:-1]], end=key))


def _alongside(scene: BanditScene, width: int, height: int) -> Block:
    if scene.run.scenario.stock:
        rows = height // 2 * (height >= 20)
        above = panels(width, height - rows, stock_panel(scene))
        return above + panels(width, rows, race_panel(scene))
    rows = len(scene.run.scenario.prices) + 2
    rows *= height - rows >= 12
    race = panels(width, height - rows - bool(rows), race_panel(scene)) + [[]] * bool(rows)
    return race + panels(width, rows, Panel("Share of offers", scene.slowly(own_shares)))
