"""All strategies on the same customers."""

from collections.abc import Callable

import numpy as np
from rich.segment import Segment

from engine.arrays import Array, Floats
from engine.bandit.run import BanditRun
from engine.formatting import MISSING, amount, decimals_for, percent, plain
from tui.bandit.prices import BanditScene
from tui.draw.axes import Horizontal, growing_end
from tui.draw.chart import Series, chart, samples
from tui.draw.palette import FAINT, GHOST, GOOD
from tui.draw.text import Block, Line, Panel, Part, faint, line, table, widest, window

Curve = Callable[[BanditRun, str, Array], Floats]


def step_axis(scene: BanditScene) -> Horizontal:
    return Horizontal(0, growing_end(scene.step, scene.run.steps, 100), whole=True)


def standings(scene: BanditScene, width: int, height: int) -> Block:
    """The fullest table that fits, and beside it the latest offers if there is room."""
    run, step = scene.run, scene.step
    shown = window(len(run.names), run.names.index(scene.focus), height - 1)
    names = [run.names[index] for index in shown]
    decimals = max(0, decimals_for(float(run.markets[0].margins.max()), 2))
    figures = [run.standing(name, step) for name in names]
    columns: dict[str, list[Part]] = {
        "latest": [_offer(run, name, step) if step else MISSING for name in names],
        "favourite": [_favourite(run, name, step) for name in names] if width > 60 else [],
        "revenue": [amount(each.revenue, decimals) for each in figures],
    }
    if not scene.hidden:
        columns["regret"] = [amount(each.regret, decimals) for each in figures]
        columns["exp. regret"] = [amount(each.expected_regret, decimals) for each in figures]
    if width <= 60:
        columns = {key: columns[key] for key in ("latest", list(columns)[-1])}
    rows = [
        [scene.label(name), *(cells[row] for cells in columns.values())]
        for row, name in enumerate(names)
    ]
    heading = "" if len(names) == len(run.names) else f"{len(names)} of {len(run.names)}"
    block = table([heading, *columns], rows, gap=1, least=6 if width <= 60 else 9, width=width)
    cell = max(len(plain(price)) for price in run.scenario.prices) + 2
    room = (width - widest(block) - 3) // cell
    if room < 6 or not step:
        return block
    latest = range((step - 1) // room * room + 1, step + 1)
    tapes = [line(*(_offer(run, name, at, cell) for at in latest)) for name in names]
    heads = line(faint(" latest offers: ✓ sold"))
    return [line(row, "  ", tape) for row, tape in zip(block, [heads, *tapes], strict=True)]


def _offer(run: BanditRun, name: str, step: int, width: int = 0) -> Line:
    track = run.tracks[name]
    price, bought = plain(run.scenario.prices[track["arm"][step - 1]]), track["bought"][step - 1]
    return line(Segment((price + " ✓"[bought]).rjust(width), GOOD if bought else FAINT))


def _favourite(run: BanditRun, name: str, step: int) -> str:
    shares = run.counts(name, step).shares
    arm = int(shares.argmax())
    return f"{plain(run.scenario.prices[arm])} {percent(shares[arm]):>4}" if step else MISSING


def _expected_regret(run: BanditRun, name: str, steps: Array) -> Floats:
    return np.asarray(run.tracks[name]["expected_regret"][steps - 1])


def _regret(run: BanditRun, name: str, steps: Array) -> Floats:
    return np.asarray(run.benchmark(steps) - run.tracks[name]["revenue"][steps - 1])


def _revenue(run: BanditRun, name: str, steps: Array) -> Floats:
    return np.asarray(run.tracks[name]["revenue"][steps - 1])


def _curves(scene: BanditScene, curve: Curve, width: int, height: int) -> Block:
    axis = step_axis(scene)

    def series(run: BanditRun, name: str) -> tuple[Array, Floats]:
        steps = samples(min(scene.step, run.length), int(axis.high), width)
        return np.append(0, steps), np.append(0, curve(run, name, steps))

    # The strategy in focus is drawn last, on top.
    names = sorted(scene.run.names, key=lambda name: name == scene.focus)
    lines = [Series(*series(scene.run, name), scene.ink(name), name) for name in names]
    if scene.unchanged:
        lines.insert(0, Series(*series(scene.unchanged, scene.focus), GHOST, "unchanged"))
    return chart(width, height, axis, lines, legend=width > 54)


def _expected_regret_chart(scene: BanditScene, width: int, height: int) -> Block:
    return _curves(scene, _revenue if scene.hidden else _expected_regret, width, height)


def _regret_chart(scene: BanditScene, width: int, height: int) -> Block:
    return _curves(scene, _regret, width, height)


def lead_panel(scene: BanditScene) -> Panel:
    title = "Revenue" if scene.hidden else "Expected regret"
    note = " by customer" + (" · ○ unchanged" if scene.unchanged else "")
    return Panel(title + note, scene.slowly(_expected_regret_chart))


def regret_panel(scene: BanditScene) -> Panel:
    return Panel("Regret, luck included, by customer", scene.slowly(_regret_chart))


def standings_panel(scene: BanditScene, width: int | None = None) -> Panel:
    return Panel("The same customers for all", lambda w, h: standings(scene, w, h), width)
