"""The end of a game: the player's rank, where the gap to the optimum went, and the truth."""

import numpy as np
from rich.segment import Segment

from engine.classroom.debrief import Debrief
from engine.classroom.game import Game
from engine.config.schema import YOU, BaseScenario
from engine.formatting import ordinal, percent
from tui.draw.axes import Horizontal
from tui.draw.chart import Level, Series, chart
from tui.draw.marks import bar
from tui.draw.palette import BOLD, FAINT, GOOD, PLAIN, PLAYER, WARN
from tui.draw.text import Block, Part, faint, fit, line, paragraph, rule, table, widest
from tui.game_view import GameView
from tui.scene import ink_of, label_of

MISTAKES_SHOWN = 3
View = GameView[BaseScenario]


def drawn(debrief: Debrief, game: Game, view: View, width: int, height: int) -> Block:
    block = [
        *paragraph(_headline(debrief, view), width, PLAYER.style + BOLD),
        *paragraph(_gap(debrief, view), width),
        [],
        *_ranking(debrief, view, width),
        [],
        rule("The decisions that cost most", width),
        *_mistakes(debrief, game, view, width),
    ]
    rows = max(10, min(18, height - len(block) - 2))
    explanation = (
        "The optimum is what the best choices are expected to earn, knowing the truth. A decision "
        "costs the expected revenue that it gives up. Luck is the rest, and averages 0."
    )
    return [
        *block,
        [],
        rule("Revenue ahead of yours", width),
        *_race(debrief, width, rows),
        [],
        *view.board(game, None, width, 14, revealed=True),
        [],
        *paragraph(explanation, width, FAINT),
    ]


def _headline(debrief: Debrief, view: View) -> str:
    yours, results = debrief.yours, debrief.results
    joint = "joint " * (sum(result.rank == yours.rank for result in results) > 1)
    words = f"You came {joint}{ordinal(yours.rank)} of {len(results)}, "
    share = (
        f": {percent(yours.revenue / debrief.optimum, 1)} of the optimum"
        if debrief.optimum > 0
        else ""
    )
    return f"{words}with {view.money(yours.revenue)}{share}."


def _gap(debrief: Debrief, view: View) -> str:
    yours, money = debrief.yours, view.money
    gap = debrief.optimum - yours.revenue
    luck = "good luck gave you" if yours.luck >= 0 else "bad luck cost you"
    return (
        f"That is {money(abs(gap))} {'below' if gap >= 0 else 'above'} it: your decisions cost "
        f"{money(yours.cost)}, and {luck} {money(abs(yours.luck))}. On decisions alone you rank "
        f"{ordinal(debrief.rank_without_luck)}."
    )


def _ranking(debrief: Debrief, view: View, width: int) -> Block:
    scenario, money = debrief.run.scenario, view.money
    rows: list[list[Part]] = [["", faint("  optimum"), faint(money(debrief.optimum)), "", ""]]
    for name, rank, revenue, cost, luck in debrief.results:
        look = BOLD if name == YOU else PLAIN
        figures = (str(rank), money(revenue), money(-cost), money(luck, signed=True))
        place, *sums = (Segment(figure, look) for figure in figures)
        rows.append([place, label_of(scenario, name, YOU), *sums])
    block = table(["", "on the same customers", "revenue", "decisions", "luck"], rows, left=2)
    room = width - widest(block) - 2
    dearest = max(result.cost for result in debrief.results) or 1
    bars = [bar(r.cost / dearest, room, ink_of(scenario, r.name).style) for r in debrief.results]
    ends: list[Part] = [fit(faint("cost of decisions"), room), "", *bars]
    return [line(row, "  ", end) for row, end in zip(block, ends, strict=True)]


def _mistakes(debrief: Debrief, game: Game, view: View, width: int) -> Block:
    dearest = debrief.mistakes[:MISTAKES_SHOWN]
    if not dearest:
        return [line(Segment("None. Every choice was the best one.", GOOD))]
    margin = len(view.money(-dearest[0].cost))
    return [
        line(fit(Segment(view.money(-mistake.cost) * (not index), WARN), margin, ">"), "  ", row)
        for mistake in dearest
        for index, row in enumerate(paragraph(view.mistake(game, mistake), width - margin - 2))
    ]


def _race(debrief: Debrief, width: int, height: int) -> Block:
    run = debrief.run
    earned = {name: np.append(0, run.arrays(name)["reward"].cumsum()) for name in run.names}
    # Within a flight, a lead may only be seats sold sooner.
    steps = np.arange(0, run.steps + 1, run.stride if run.steps >= 4 * run.stride else 1)
    series = [
        Series(steps, (earned[name] - earned[YOU])[steps], ink_of(run.scenario, name), name)
        for name in run.scenario.contenders
    ]
    axis = Horizontal(0, run.steps, whole=True, title="steps")
    return chart(width, height, axis, series, [Level(0, YOU, PLAYER)])
