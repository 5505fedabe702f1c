"""Two scenes in one view, on one cursor."""

from collections.abc import Callable
from typing import Any

from rich.segment import Segment

from tui.draw import palette
from tui.draw.marks import chip
from tui.draw.palette import RULE
from tui.draw.text import Block, Line, faint, fit, line, on, sized
from tui.live.session import Session
from tui.scene import Scene, label_of

View = Callable[[Scene[Any], int, int], Block]


def both(
    session: Session, view: View, scene: Scene[Any], rival: Scene[Any], width: int, height: int
) -> Block:
    """Before is on the left; otherwise the one in focus is."""
    pair = (scene, rival) if rival.run is scene.run else (rival, scene)
    half = (width - 1) // 2
    drawn = [view(each, half, height - 1) for each in pair]
    rows = max(height - 1, *map(len, drawn))
    left, right = (
        [on(palette.PANEL, fit(_heading(session, each, other), half)), *sized(block, half, rows)]
        for each, other, block in zip(pair, pair[::-1], drawn, strict=True)
    )
    divider = Segment("│", RULE)
    return [line(one, divider, other) for one, other in zip(left, right, strict=True)]


def _heading(session: Session, scene: Scene[Any], other: Scene[Any]) -> Line:
    name = label_of(scene.run.scenario, scene.focus, scene.focus)
    name += line(faint(f" by {scene.evaluator}" * (scene.evaluator != other.evaluator)))
    if scene.run is other.run:
        return line(" ", name)
    ended = faint(f" at step {scene.step:,}" * (scene.step != session.cursor))
    if scene.run is not session.run:
        return line(" ", chip("before", palette.SLATE), " ", name, ended)
    versions = session.versions
    since = versions.shown[len(versions.revisions.before(versions.shown)) :]
    # A key's last part is enough, with its contender named beside it.
    said = (s.partition("=") for each in since for s in each.settings)
    changes = ", ".join(f"{key.rpartition('.')[2]}={value or 'none'}" for key, _, value in said)
    return line(" ", chip("after", palette.ORANGE), " ", name, faint(f" {changes}"))
