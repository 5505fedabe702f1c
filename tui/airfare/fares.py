"""Policies as grids of fares, and the fares to choose from in one state."""

import numpy as np
from rich.segment import Segment

from engine.airfare.market import Bands
from engine.airfare.solution import Solution
from engine.arrays import Floats
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, decimals_for, plain
from tui.airfare.cabin import AirfareScene
from tui.airfare.grids import CURRENT, Layer, State, marked, state_grid
from tui.draw.palette import ACCENT, BOLD, FAINT, PLAIN, REVERSE, WARN
from tui.draw.text import Block, Panel, Part, bold, faint, line, paragraph, table, window


def fare_grid(
    solution: Solution,
    bands: Bands,
    adjustments: Floats,
    width: int,
    height: int | None,
    current: State | None,
    *,
    with_optimum: bool,
    every_band: bool = False,
) -> Block:
    """`adjustments[segment, band]`, NaN where unknown. With more bands than room it shows an even
    sample of them, the current one among them, unless told to turn pages instead."""
    listed = solution.scenario.adjustments
    size = 1 + max(len(str(bands.lowest[-1])), *(len(_signed(a)) for a in listed))
    count = len(bands) if every_band else min(len(bands), max(1, (width - 4) // size))
    shown = np.linspace(0, len(bands) - 1, count).round().astype(int)
    around = (0, 0)
    if current:
        around = (current[0], int(np.abs(shown - current[1]).argmin()))
        shown[around[1]] = current[1]

    def fare(segment: int, column: int) -> Part:
        value = adjustments[segment, shown[column]]
        style = ACCENT if value < 0 else WARN if value > 0 else PLAIN if value == 0 else FAINT
        words = _signed(value) if value in listed else f"~{amount(value, 0, signed=True)}"
        mark = CURRENT if current and (segment, column) == around else None
        return marked(MISSING if np.isnan(value) else words, style, mark)

    def best(segment: int, column: int) -> Part:
        middle = (bands.lowest[shown[column]] + bands.ends[shown[column]] - 1) // 2
        return faint(" " + _signed(listed[solution.optimum.actions[segment, middle]]))

    layers = [Layer(fare), Layer(best, "best")][: 1 + with_optimum]
    headings = [str(seats) for seats in bands.lowest[shown]]
    if bands.lowest.tolist() == solution.scenario.bands and (size + 5) * len(bands) < width - 4:
        headings = [f"O{band + 1}:{seats}+" for band, seats in enumerate(headings)]
    return state_grid(len(adjustments), headings, layers, width, height, around)


def _signed(adjustment: float) -> str:
    return plain(adjustment, signed=True)


def policy_panel(scene: AirfareScene, *, with_optimum: bool) -> Panel:
    run, step = scene.run, scene.step
    name = run.scenario.contenders[0] if scene.focus == YOU else scene.focus
    solution, listed = run.solution_at(step), np.array(run.scenario.adjustments)
    if name in run.scenario.learners:
        policy = run.policy(name, step)
        bands, fares = policy.bands, np.where(policy.known, listed[policy.actions], np.nan)
    else:
        plan = solution.policies[name].plan
        bands, fares = plan.bands, plan.chances @ listed
    sale = run.sale(name, step) if step else None
    current = (sale.segment, int(bands.of_seats[sale.booked])) if sale else None
    with_optimum = with_optimum and not scene.hidden
    title = scene.label(name)
    if name in run.scenario.learners and not scene.hidden:
        title = line(title, scene.slowly(_earnings)(0, 0)[0])
    return Panel(
        line(title, faint(" · fares in % by seats booked")),
        lambda w, h: fare_grid(solution, bands, fares, w, h, current, with_optimum=with_optimum),
    )


def _earnings(scene: AirfareScene, width: int, height: int) -> Block:
    revenue = scene.run.policy_revenue(scene.focus, scene.step)
    optimum = scene.run.solution_at(scene.step).optimum.value
    decimals = decimals_for(optimum, 5)
    return [
        line(bold(f" earns {amount(revenue, decimals)}"), faint(f" of {amount(optimum, decimals)}"))
    ]


def action_panel(scene: AirfareScene) -> Panel:
    """A learner's value of each fare in this state, over its value with the best play after."""
    run, name, step = scene.run, scene.focus, scene.step
    if not step:
        return Panel("Value of each fare", [])
    sale, choice = run.sale(name, step), run.choice(name, step)
    rows = {"learned": choice.values}
    if not scene.hidden:
        rows["exact"] = run.solution_at(step).optimal_action_values(sale.segment)[:, sale.booked]
    decimals = decimals_for(max(float(np.nan_to_num(values).max()) for values in rows.values()))

    def cells(heading: str, values: Floats) -> list[Part]:
        style, top = (
            scene.ink(name).style if heading == "learned" else FAINT,
            np.nan_to_num(values).max(),
        )
        return [Segment(amount(v, decimals), style + BOLD if v == top else style) for v in values]

    body = {heading: cells(heading, values) for heading, values in rows.items()}
    bands = run.learners[name].bands
    fewest, most = bands.lowest[choice.band], bands.ends[choice.band] - 1
    where = f" as it chose · P{sale.segment + 1} with {sale.booked:,} booked"
    where += f" · learned for {fewest:,} to {most:,}" * int(fewest < most)
    return Panel(
        line(bold("Value of each fare"), faint(where)),
        lambda width, _: _by_fare(scene, choice.action, body, width),
    )


def pick_panel(scene: AirfareScene) -> Panel:
    run, step, pick = scene.run, scene.step, scene.pick or 0
    scenario, segment = run.scenario, step % run.stride
    if scene.upcoming is None:
        over = step == run.steps
        words = "That was the last flight. y starts again." if over else "End returns to your turn."
        return Panel("Looking back", lambda width, _: paragraph(words, width))
    last = run.sale(YOU, step) if segment else None
    booked = last.booked + last.sold if last else scene.upcoming
    situation = (
        f" flight {step // run.stride + 1:,}, P{segment + 1}: {scenario.capacity - booked:,} seats "
        f"left, {sum(scenario.segment_days[segment:])} days to go"
    )
    fares: list[Part] = [plain(scenario.fare(adjustment)) for adjustment in scenario.adjustments]
    hint = line(faint("↑ ↓ pick a fare, Enter sells at it for the whole segment"))
    return Panel(
        line(bold("Your fare for"), situation),
        lambda width, _: [*_by_fare(scene, pick, {"fare": fares}, width), hint],
    )


def _by_fare(scene: AirfareScene, chosen: int, rows: dict[str, list[Part]], width: int) -> Block:
    listed = scene.run.scenario.adjustments
    heads: list[Part] = [
        Segment(f"{'▶' * (index == chosen)}{_signed(a)}%", REVERSE if index == chosen else PLAIN)
        for index, a in enumerate(listed)
    ]
    block: Block = []
    for room in range(min(len(listed), width // 4), 0, -1):
        shown = window(len(listed), chosen, room)
        part = slice(shown.start, shown.stop)
        body = [[faint(heading), *cells[part]] for heading, cells in ({"": heads} | rows).items()]
        block = table([""] * (room + 1), body, gap=1, least=min(9, (width - 8) // room - 1))[1:]
        if sum(len(segment.text) for segment in block[0]) <= width:
            break
    return block
