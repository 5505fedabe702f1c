"""Editing a policy on its map, with its exact revenue at each change."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from rich.segment import Segment
from textual.app import ComposeResult

from engine.airfare.exact import dynamic_programming as dp
from engine.airfare.market.bands import Plan
from engine.airfare.schema import Policy
from engine.airfare.solution import Solution
from engine.errors import InputError, printable
from engine.formatting import decimals_for, percent, plain
from tui.airfare.policy import fare_maps
from tui.airfare.policy_files import policy_saveable
from tui.airfare.words import Words
from tui.draw.marks import range_bar
from tui.draw.palette import ACCENT, BLUE, GREY, WARN, Ink
from tui.draw.text import Block, Part, bold, faint, indented, line, paragraph, table
from tui.live import rescue
from tui.scene import ink_of, label_of
from tui.screens.canvas import Canvas
from tui.screens.dialogs import Question
from tui.screens.forms import Field, Form
from tui.screens.keys import COMMON_KEYS, Hint, Key, bindings
from tui.screens.page import Page
from tui.screens.saving import Saveable, path_from, save
from tui.source import Source


class Editor(Page):
    KEYS = (
        Key("right,l", "move(1, 0)", "A later segment"),
        Key("left,h", "move(-1, 0)", "An earlier segment"),
        Key("up,k", "move(0, 1)", "More seats booked"),
        Key("down,j", "move(0, -1)", "Fewer seats booked"),
        Key("plus,equals_sign", "change(1)", "Raise the fare"),
        Key("minus", "change(-1)", "Lower the fare"),
        Key("u", "undo", "Undo"),
        Key("U", "redo", "Redo"),
        Key("enter", "try", "Try it as a what-if"),
        Key("s", "save", "Save to a scenario file"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)

    def __init__(
        self,
        source: Source,
        solution: Solution,
        name: str,
        policy: Policy,
        try_it: Callable[[object], None] | None = None,
    ) -> None:
        super().__init__()
        self._source, self._solution = source, solution
        self._policy_name, self._try_it = name, try_it
        self._first = self._saved = policy
        self._history, self._undone = [policy], list[Policy]()
        self._revenues: dict[int, tuple[Policy, float]] = {}
        self._cell, self._solving = (0, 0), False
        self._canvas = Canvas(self.draw)

    @property
    def policy(self) -> Policy:
        return self._history[-1]

    @property
    def unsaved(self) -> str:
        return "the changes to this policy" * (self.policy != self._saved)

    def rescue(self) -> None:
        path = rescue.new_path(self._source.name, ".toml")
        list(self._saveable(self._policy_name).write(path))

    def contents(self) -> ComposeResult:
        yield self._canvas

    def hints(self) -> list[Hint]:
        hints = [Hint("right,left,down,up", "state"), Hint("plus,minus", "fare"), Hint("u", "undo")]
        hints += [*[Hint("enter", "try it")] * bool(self._try_it), Hint("s", "save")]
        return [*hints, Hint("escape", "back")]

    def on_mount(self) -> None:
        self.after_key()

    def after_key(self) -> None:
        super().after_key()
        self._canvas.redraw()
        if self._unsolved() and not self._solving:
            self._solving = True
            self.in_background(partial(self._solve, self._unsolved()), self._solved)

    def _unsolved(self) -> list[Policy]:
        return [
            each for each in (self._first, *self._history[-2:]) if id(each) not in self._revenues
        ]

    def _solve(self, policies: list[Policy]) -> None:
        solution = self._solution
        solution.solve()
        for policy in policies:
            plan = Plan.of(policy, solution.scenario)
            self._revenues[id(policy)] = policy, dp.revenue(solution.market, plan)

    def _solved(self, _: None) -> None:
        self._solving = False
        self.after_key()

    def _revenue(self, policy: Policy) -> float:
        """NaN until the worker has it."""
        return self._revenues[id(policy)][1] if id(policy) in self._revenues else np.nan

    def draw(self, width: int, height: int) -> Block:
        if not self._revenues:
            return [line(faint(" Working out the exact revenue…"))]
        solution, words = self._solution, Words(self._solution.scenario)
        scenario, plan = solution.scenario, Plan.of(self.policy, solution.scenario)
        fares = plan.chances @ np.array(scenario.adjustments)
        earnings = self._earnings(width - 2)[: height // 3]
        heading = line(
            bold(f" Editing {self._policy_name}"),
            faint(f" · {words.state(self._cell, plan.bands)}"),
            Segment("  unsaved" * bool(self.unsaved), WARN),
        )
        title = words.heading("Your fares", f"earn {words.money(self._revenue(self.policy))}")
        rows = height - len(earnings) - 3
        return [
            heading,
            *fare_maps(solution, plan.bands, fares, title, width, rows, self._cell, editing=True),
            *indented(earnings),
            *indented(paragraph(words.say(self._last_change()), width - 2, ACCENT, most=2)),
        ]

    def _earnings(self, width: int) -> Block:
        solution = self._solution
        optimum, scenario = solution.optimum.value, solution.scenario
        entries = [
            (line(bold("★ this policy")), self._revenue(self.policy), Ink(BLUE, "★")),
            (line(faint("  optimum")), optimum, Ink(GREY, "┃")),
        ]
        entries += [
            (label_of(scenario, name), policy.revenue, ink_of(scenario, name))
            for name, policy in solution.policies.items()
        ]
        decimals, room = decimals_for(optimum, 6), max(4, min(50, width - 62))
        ends = (float(np.nanmin([entry[1] for entry in entries])), optimum)
        money = Words(scenario).money
        rows: list[list[Part]] = [
            [
                label,
                money(revenue, decimals),
                money(optimum - revenue, decimals),
                percent(1 - revenue / optimum if optimum else 0, 2),
                range_bar(ends, room, ink, (revenue, optimum), revenue, optimum),
            ]
            for label, revenue, ink in entries
        ]
        return table(["", "exact revenue", "gap to optimum", "", ""], rows, width=width)

    def _last_change(self) -> str:
        if len(self._history) < 2:
            return "Change a fare with + or -, and see what it does to revenue."
        if self._unsolved():
            return ""
        now, before, first = map(self._revenue, (self.policy, self._history[-2], self._first))
        money, decimals = Words(self._solution.scenario).money, decimals_for(now, 6)
        last, total = (money(now - old, decimals, signed=True) for old in (before, first))
        return f"The last change made {last} a flight; all {len(self._history) - 1} made {total}."

    def action_move(self, later: int, fuller: int) -> None:
        table, (segment, band) = self.policy.table, self._cell
        self._cell = (segment + later) % len(table), (band + fuller) % len(table[0])

    def action_select(self, state: int) -> None:
        self._cell = divmod(state, len(self.policy.table[0]))

    def action_change(self, by: int) -> None:
        (segment, band), scenario = self._cell, self._solution.scenario
        cell = self.policy.table[segment][band]
        now = sum(float(k) * v for k, v in cell.items()) if isinstance(cell, dict) else cell
        beyond = [a for a in sorted(scenario.adjustments)[::by] if (a - now) * by > 0]
        if not beyond:
            self.tell(
                f"{plain(now, signed=True)}% is the {'highest' if by > 0 else 'lowest'} fare."
            )
            return
        table = [list(row) for row in self.policy.table]
        table[segment][band] = beyond[0]
        self._history.append(self.policy.model_copy(update={"table": table}))
        self._undone.clear()

    def action_undo(self) -> None:
        if len(self._history) > 1:
            self._undone.append(self._history.pop())

    def action_redo(self) -> None:
        if self._undone:
            self._history.append(self._undone.pop())

    async def action_try(self) -> None:
        if not self._try_it:
            self.tell("Save a learned policy to a scenario file, and play that.")
            return
        try:
            if self.policy != self._first:
                self._try_it(self.policy.table)
        except InputError as error:
            self.tell(str(error))
        else:
            await self.app.pop_screen()

    def _saveable(self, name: str) -> Saveable:
        scenario, edited = self._solution.scenario, self._policy_name * bool(self._try_it)
        return policy_saveable(self._source, scenario, name, self.policy, edited=edited)

    async def action_save(self) -> None:
        policy = self.policy

        def saved(_: Path) -> None:
            self._saved = policy
            self._canvas.redraw()

        def submit(values: list[str], _: int) -> Question | None:
            thing = self._saveable(values[1])._replace(then=saved)
            return save(self, thing, path_from(values[0]))

        file, name = printable(self._saveable("").name), self._policy_name
        fields = [
            Field("Scenario file", file, "The file keeps its comments."),
            Field("Policy's name", name, "A new name adds a policy beside the others."),
        ]
        await self.app.push_screen(Form("Save the policy", "", fields, submit))
