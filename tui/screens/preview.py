"""A glimpse of a scenario for the home screen: its first view, part of the way into a run."""

import time
from typing import Any

from engine.errors import InputError
from engine.experiment.run import Run
from engine.experiment.study import stretches
from engine.jit.compiling import without_compiling
from engine.scenario import load
from engine.studies import new_run
from tui.draw.text import Block, faint, flowed, indented, line
from tui.scene import Scene
from tui.studies import presentation_of

STEP = 402
MOST_SECONDS = 0.7
LEAST_WIDTH, LEAST_HEIGHT = 56, 13  # that a view can be drawn in


def _begun(run: Run[Any]) -> Run[Any]:
    """Browsing is not worth the compiler's time or memory."""
    deadline = time.thread_time() + MOST_SECONDS
    with without_compiling(2 * MOST_SECONDS):
        for steps in stretches(range(run.steps)):
            if time.thread_time() > deadline:
                break
            run.advance(len(steps))
    return run


class Preview:
    def __init__(self, given: str) -> None:
        """This simulates, so it belongs in a worker."""
        scenario = load(given)
        self._presentation = presentation_of(scenario)
        run = new_run(scenario, limit=STEP + 100)
        try:
            self._presentation.prepare(_begun(run))
            self._simulated = True
        except InputError:  # it needs a plugin, which opening it will say
            self._simulated = False
        self._scene: Scene[Any] = Scene(
            run,
            min(STEP, run.length),
            self._presentation.first_focus(scenario),
            next(iter(scenario.evaluator_names), ""),
        )

    def draw(self, width: int, height: int) -> Block:
        scene, scenario = self._scene, self._scene.run.scenario
        facts = [*map(scene.label, scenario.contenders)]
        facts.append(line(faint(self._presentation.run_length(scenario))))
        block = indented(flowed(facts, width - 2)[:3])
        block += [[]] * (height > 24)
        room = height - len(block)
        if self._simulated and width >= LEAST_WIDTH and room >= LEAST_HEIGHT:
            view = self._presentation.views[self._presentation.first_view(scenario)]
            block += view(scene, width, room)
        return block
