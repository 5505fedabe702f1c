"""One strategy's table of prices, and why it picked the one that it did."""

import math

import numpy as np
from rich.segment import Segment

from engine.arrays import Floats
from engine.bandit.decision import UNSCORED, Counts, Reason
from engine.bandit.run import BanditRun
from engine.config.schema import YOU
from engine.experiment.statistics import wilson_interval
from engine.formatting import MISSING, amount, decimals_for, percent, plain
from tui.draw.marks import range_bar
from tui.draw.palette import BOLD, FAINT, GOOD, PLAIN, REVERSE
from tui.draw.text import (
    Block,
    Line,
    Panel,
    Part,
    cells_to_line,
    faint,
    fit,
    line,
    paragraph,
    table,
    widest,
    window,
)
from tui.scene import Scene

BanditScene = Scene[BanditRun]
OUTCOME_WIDTH = 8


def segment_shown(scene: BanditScene) -> int | None:
    """A person about to choose sees the next customer's segment; a strategy, this one's."""
    if scene.focus == YOU and scene.run.scenario.segments and scene.upcoming is not None:
        return scene.upcoming
    return scene.run.segment_in_mind(scene.focus, scene.step)


def counts_shown(scene: BanditScene) -> Counts:
    run, name, step = scene.run, scene.focus, scene.step
    if run.scenario_at(step).sees_everything(run.strategy_at(name, step)):
        return run.counts(name, step, segment_shown(scene))
    return run.known(name, step)


def chance_belief(scene: BanditScene, counts: Counts) -> tuple[Floats, Floats, Floats]:
    """(low, centre, high) for each price's chance of a sale."""
    if (belief := scene.run.belief(scene.focus, scene.step)) is not None:
        return belief[0], belief[1], belief[2]
    low, high = wilson_interval(np.minimum(counts.sales, counts.pulls), counts.pulls)
    return low, counts.rates, high


def price_panel(scene: BanditScene) -> Panel:
    run, name, step = scene.run, scene.focus, scene.step
    strategy = run.strategy_at(name, step)
    yours = "looking back" if scene.pick is None else "↑ ↓ pick a price, Enter offers it"
    note = yours if name == YOU else strategy.IDEA[0].lower() + strategy.IDEA[1:-1]
    if not run.scenario_at(step).sees_everything(strategy):
        note = "as remembered" if strategy.forgetting != (0, 1) else "as last reported"
    if (segment := segment_shown(scene)) is not None:
        who = "next" if name == YOU and scene.upcoming is not None else "this"
        note = f"{who} customer is {list(run.scenario.segments)[segment]} · {note}"
    title = line(scene.label(name), faint(f" · {note}"))
    return Panel(title, lambda width, height: _price_table(scene, width, height))


def why(scene: BanditScene, width: int, rows: int) -> Block:
    waiting = "No customer yet. Each will see one price, and buy or leave."
    words = scene.run.explain(scene.focus, scene.step) if scene.step else waiting
    return paragraph(words, width, most=rows)


def _price_table(scene: BanditScene, width: int, height: int) -> Block:
    run, market = scene.run, scene.run.market_at(scene.step)
    pull = run.pull(scene.focus, scene.step) if scene.step else None
    pick = scene.pick if scene.focus == YOU else None
    counts, count = counts_shown(scene), len(market.prices)
    exact = market.margins * market.chances_at(scene.step, segment_shown(scene))
    around = pick if pick is not None else pull.arm if pull else 0
    arms = window(count, around, height - 1)
    columns = _columns(scene, counts, exact)
    heading = "price" if len(arms) == count else f"{arms.start + 1}-{arms.stop} of {count}"
    rows: list[list[Part]] = []
    for arm in arms:
        chosen = pull is not None and arm == pull.arm
        style = scene.ink(scene.focus).style + BOLD if chosen else PLAIN
        price = Segment(plain(market.prices[arm]), style + REVERSE if arm == pick else style)
        pointer = Segment("▶" if (chosen if pick is None else arm == pick) else " ", style)
        rows.append([pointer, price, *(Segment(cells[arm], PLAIN) for cells in columns.values())])
    figures = table(["", heading, *columns], rows, gap=1, least=6, width=width - OUTCOME_WIDTH)
    room = width - widest(figures) - OUTCOME_WIDTH - 2
    tape = room // 2 // 10 * 10 if room >= 50 else 0
    ranges = _ranges(scene, counts, exact, arms, room - tape - 2 * bool(tape))
    tapes = _tapes(scene, arms, tape)
    outcomes = [[], *(_outcome(pull.bought) if pull and arm == pull.arm else [] for arm in arms)]
    return [
        line(row, " ", fit(outcome, OUTCOME_WIDTH), " ", spread, recent)
        for row, outcome, spread, recent in zip(figures, outcomes, ranges, tapes, strict=True)
    ]


def _outcome(bought: bool) -> Line:
    return line(Segment(" SOLD", GOOD + BOLD) if bought else faint(" no sale"))


def _columns(scene: BanditScene, counts: Counts, exact: Floats) -> dict[str, list[str]]:
    run, name, step = scene.run, scene.focus, scene.step
    decimals = decimals_for(float(np.abs(exact).max()))
    columns = {
        "pulls": [amount(pulls, 0) for pulls in counts.pulls],
        "sales": [amount(sales, 0) for sales in counts.sales],
        "mean": [amount(mean, decimals) for mean in counts.means],
    }
    if not scene.hidden:
        columns["exact"] = [amount(reward, decimals) for reward in exact]
    if name != YOU:
        scores = [MISSING] * len(exact)
        if step and (pull := run.pull(name, step)).reason not in UNSCORED:
            finite = np.abs(pull.scores[np.isfinite(pull.scores)])
            decimals = decimals_for(float(finite.max(initial=0)))
            scores = [
                percent(score, 1) if pull.reason == Reason.DRAWN else amount(score, decimals)
                for score in pull.scores
            ]
        # Greedy's score is the mean before this customer; the other column has the mean after.
        heading = run.strategy_at(name, step).SCORE
        columns["score" if heading in columns else heading] = scores
    return columns


def _ranges(scene: BanditScene, counts: Counts, exact: Floats, arms: range, width: int) -> Block:
    """Each price's plausible rewards, on a scale that gives nothing away if truth is hidden."""
    if width < 8:
        return [[]] * (len(arms) + 1)
    margins, ink = scene.run.markets[0].margins, scene.ink(scene.focus)
    low, centre, high = (margins * chance for chance in chance_belief(scene, counts))
    ends = (0, margins.max()) if scene.hidden else (min(0, exact.min()), 1.6 * exact.max())
    truth = np.full(len(exact), math.nan) if scene.hidden else exact
    heading = "likely reward" + ("" if scene.hidden else ", ┃ exact")
    return [
        fit(faint(heading), width),
        *(range_bar(ends, width, ink, (low[a], high[a]), centre[a], truth[a]) for a in arms),
    ]


def _tapes(scene: BanditScene, arms: range, width: int) -> Block:
    """The latest customers, a page at a time: scrolling would resend every cell at each step."""
    if not width:
        return [[]] * (len(arms) + 1)
    rows = slice(max(scene.step - 1, 0) // width * width, scene.step)
    track, style = scene.run.tracks[scene.focus], scene.ink(scene.focus).style
    latest = list(zip(track["arm"][rows].tolist(), track["bought"][rows].tolist(), strict=True))
    marks = [("·", FAINT), ("✓", style)]
    return [
        line("  ", faint("✓ sold, · left")),
        *(
            line("  ", cells_to_line([marks[b] if a == arm else (" ", PLAIN) for a, b in latest]))
            for arm in arms
        ),
    ]
