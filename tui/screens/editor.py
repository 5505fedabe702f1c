"""Editing a policy's grid, with its exact revenue at each change."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rich.segment import Segment

from engine.airfare import dynamic_programming as dp
from engine.airfare.market import Plan
from engine.airfare.scenario import AirfareScenario, Policy
from engine.airfare.solution import Solution
from engine.config.overrides import read_toml
from engine.config.reading import read_text
from engine.config.schema import BaseScenario
from engine.errors import InputError, printable
from engine.formatting import amount, decimals_for, percent, plain
from engine.scenario import load
from tui.airfare.fares import fare_grid
from tui.draw.marks import bar
from tui.draw.palette import ACCENT, FAINT, WARN
from tui.draw.text import (
    Block,
    Panel,
    Part,
    bold,
    faint,
    indented,
    line,
    panels,
    paragraph,
    sized,
    table,
)
from tui.live import rescue
from tui.reports.outputs import write_text
from tui.scene import ink_of, label_of
from tui.screens.dialogs import Field, Form
from tui.screens.page import COMMON_KEYS, Key, Page, bindings, footer
from tui.screens.saving import Saveable, path_from, save
from tui.source import Source


def policy_saveable(
    source: Source, scenario: AirfareScenario, name: str, policy: Policy
) -> Saveable:
    def write(path: Path) -> None:
        from engine.config.editing import with_entry

        text = ""
        kept: BaseScenario = scenario
        if path.is_file():
            text = read_text(path)
            try:
                kept = load(path)
            except InputError as error:
                raise InputError(f"{path} was left alone.", *str(error).splitlines()) from error
        else:
            with suppress(InputError, ValueError):  # a recording has no text to keep
                read_toml(original := read_text(source.given))
                text = original
        write_text(
            path, [with_entry(text, kept, "policies", name, policy.model_dump(exclude_none=True))]
        )

    own = (
        source.file
        if source.file and source.file.suffix == ".toml" and not rescue.holds(source.file)
        else None
    )
    hint = f"Added to a scenario file as {name}. The file keeps its comments."
    return Saveable(
        "Learned policy", str(own or f"my-{source.name}.toml"), write, hint, updates=True
    )


class Editor(Page):
    KEYS = (
        Key("right,l", "move(0, 1)", "→ ← ↓ ↑", "Choose a state"),
        Key("left,h", "move(0, -1)"),
        Key("down,j", "move(1, 0)"),
        Key("up,k", "move(-1, 0)"),
        Key("plus,equals_sign", "change(1)", "+ -", "Raise or lower its fare"),
        Key("minus", "change(-1)"),
        Key("u", "undo", "u U", "Undo; redo"),
        Key("U", "redo"),
        Key("enter", "try", "Enter", "Try it in the run, as a what-if"),
        Key("s", "save", "s", "Save it to a scenario file"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)

    def __init__(
        self,
        source: Source,
        solution: Solution,
        name: str,
        policy: Policy,
        try_it: Callable[[Any], None] | None = None,
    ) -> None:
        super().__init__()
        self._source, self._solution, self._policy_name, self._try_it = (
            source,
            solution,
            name,
            try_it,
        )
        self._first = self._saved = policy
        self._history, self._undone = [policy], list[Policy]()
        self._revenues: dict[int, tuple[Policy, float]] = {}
        self._cell, self._notice = (0, 0), ""

    @property
    def policy(self) -> Policy:
        return self._history[-1]

    @property
    def unsaved(self) -> str:
        return "The changes to this policy" * (self.policy != self._saved)

    def rescue(self) -> None:
        self._saveable(self._policy_name).write(rescue.new_path(self._source.name, ".toml"))

    def before_key(self) -> None:
        self._notice = ""

    def _revenue(self, policy: Policy) -> float:
        if id(policy) not in self._revenues:
            plan = Plan.of(policy, self._solution.scenario)
            self._revenues[id(policy)] = policy, dp.revenue(self._solution.market, plan)
        return self._revenues[id(policy)][1]

    def draw(self, width: int, height: int) -> Block:
        solution, (segment, band) = self._solution, self._cell
        scenario, plan = solution.scenario, Plan.of(self.policy, solution.scenario)
        fares = plan.chances @ np.array(scenario.adjustments)
        where = (
            f"P{segment + 1}, {plan.bands.lowest[band]} to {plan.bands.ends[band] - 1} seats booked"
        )
        title = line(bold("Fares in %"), faint(" by seats booked, over the optimum's in mid-band"))
        earnings = self._earnings(width - 4)[: height // 3]
        rows = min(2 * scenario.segments + 3, height - len(earnings) - 6)

        def grid(w: int, h: int) -> Block:
            return fare_grid(
                solution, plan.bands, fares, w, h, self._cell, with_optimum=True, every_band=True
            )

        block = [
            line(
                " ",
                bold(f"Editing {self._policy_name}"),
                faint(f" · {where}"),
                Segment("  unsaved" * bool(self.unsaved), WARN),
            ),
            *panels(width, rows, Panel(title, grid)),
            *panels(width, None, Panel("Exact revenue a flight", earnings)),
            *indented(
                paragraph(
                    self._notice or self._last_change(),
                    width - 2,
                    WARN if self._notice else ACCENT,
                    most=2,
                )
            ),
        ]
        hints = [("← ↑ ↓ →", "state"), ("+ -", "fare"), ("u", "undo"), ("s", "save")]
        hints += [("Enter", "try it")] * bool(self._try_it) + [("Esc", "back"), ("?", "help")]
        return [*sized(block, width, height - 1), footer(hints, width)]

    def _earnings(self, width: int) -> Block:
        solution = self._solution
        optimum, scenario = solution.optimum.value, solution.scenario
        entries = [
            (line(bold("★ this policy")), self._revenue(self.policy), ACCENT),
            (line(faint("  optimum")), optimum, FAINT),
        ]
        entries += [
            (label_of(scenario, name), policy.revenue, ink_of(scenario, name).style)
            for name, policy in solution.policies.items()
        ]
        decimals, widest_gap = (
            decimals_for(optimum, 6),
            max(optimum - entry[1] for entry in entries),
        )
        rows: list[list[Part]] = [
            [
                label,
                amount(revenue, decimals),
                amount(optimum - revenue, decimals),
                percent(1 - revenue / optimum if optimum else 0, 2),
                bar(
                    (optimum - revenue) / widest_gap if widest_gap > 0 else 0,
                    max(4, min(50, width - 62)),
                    style,
                ),
            ]
            for label, revenue, style in entries
        ]
        return table(["", "revenue", "gap to optimum", "", ""], rows, width=width)

    def _last_change(self) -> str:
        if len(self._history) < 2:
            return "Change a fare with + or -, and see what it does to revenue."
        now, before, first = map(self._revenue, (self.policy, self._history[-2], self._first))
        decimals = decimals_for(now, 6)
        last, total = (amount(now - old, decimals, signed=True) for old in (before, first))
        return f"The last change made {last} a flight; all {len(self._history) - 1} made {total}."

    def action_move(self, down: int, across: int) -> None:
        table = self.policy.table
        self._cell = (self._cell[0] + down) % len(table), (self._cell[1] + across) % len(table[0])

    def action_change(self, by: int) -> None:
        (segment, band), scenario = self._cell, self._solution.scenario
        cell = self.policy.table[segment][band]
        now = sum(float(k) * v for k, v in cell.items()) if isinstance(cell, dict) else cell
        beyond = [a for a in sorted(scenario.adjustments)[::by] if (a - now) * by > 0]
        if not beyond:
            self._notice = (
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
            self._notice = "Save a learned policy to a scenario file, and play that."
            return
        try:
            if self.policy != self._first:
                self._try_it(self.policy.table)
        except InputError as error:
            self._notice = str(error)
        else:
            await self.lab.close()

    def _saveable(self, name: str) -> Saveable:
        return policy_saveable(self._source, self._solution.scenario, name, self.policy)

    def _tell(self, notice: str) -> None:
        self._notice = notice
        self.redraw()

    async def action_save(self) -> None:
        policy = self.policy

        def saved(_: Path) -> None:
            self._saved = policy

        async def submit(values: list[str], _: int) -> None:
            thing = self._saveable(values[1])._replace(then=saved)
            await save(self, thing, path_from(values[0]), self._tell)

        fields = [
            Field(
                "Scenario file", printable(self._saveable("").name), "The file keeps its comments."
            ),
            Field(
                "Policy's name", self._policy_name, "A new name adds a policy beside the others."
            ),
        ]
        await self.lab.open(Form(self, "Save the policy", "", fields, submit))
