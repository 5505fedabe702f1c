"""The airfare game: the fares, the seats, and a log of the flights so far."""

from typing import cast

import numpy as np
from rich.segment import Segment

from engine.airfare.game import worth_of_fares
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.classroom.debrief import Mistake
from engine.classroom.game import Game
from engine.config.schema import YOU
from engine.formatting import MISSING, amount, count
from tui.airfare.cabin import cabin_panel
from tui.airfare.words import Words, fare_name
from tui.clicks import clickable
from tui.draw.marks import chip
from tui.draw.palette import PLAYER, YELLOW
from tui.draw.text import Block, Panel, Part, bold, faint, line, panels, table, widest, window
from tui.game_view import GameView

LOG_COLUMN = 9
LOG_MARGINS = 13  # for a flight's number and its revenue


class AirfareGame(GameView[AirfareScenario]):
    def __init__(self, scenario: AirfareScenario) -> None:
        super().__init__(scenario)
        self._words, self._say = Words(scenario), scenario.names.say

    def money(self, value: float, *, signed: bool = False) -> str:
        return self._words.money(value, signed=signed)

    def score(self) -> str:
        return self._say("revenue a flight")

    def rules(self) -> str:
        scenario = self.scenario
        rules = f"Earn all you can from {count(scenario.episodes, 'flight')}. A high fare sells "
        rules += "fewer seats, and an empty seat earns nothing."
        if scenario.booking_limit > scenario.capacity:
            cost = self.money(scenario.denied_cost)
            rules += f" You may book {scenario.booking_limit:,}; each one left behind costs {cost}."
        return self._say(rules)

    def prompt(self, game: Game) -> str:
        days = count(self.scenario.segment_days[game.step % self.scenario.segments], "day")
        return self._say(f"{self._situation(game, game.step)}. Your fare for {days}?")

    def outcome(self, game: Game, rows: range) -> str:
        scenario, last = self.scenario, cast(AirfareRun, game.run).sale(YOU, rows.stop)
        fare = fare_name(scenario.adjustments[game.choices[-1]])
        if scenario.loses_bookings and len(rows) == 1:
            return f"At {fare}, {self._words.losses(last)}"
        sold, earned = (game.run.column(YOU, key)[rows].sum() for key in ("sold", "reward"))
        words = f"At {fare}, you sold {count(int(sold), 'seat')} for {self.money(earned)}."
        if rows.stop % scenario.segments == 0 and not scenario.loses_bookings:
            empty = scenario.capacity - last.held
            words += f" The flight departed with {count(empty, 'empty seat')}."
        return self._say(words)

    def board(self, game: Game, pick: int | None, width: int, most: int, revealed: bool) -> Block:
        if game.over:
            height = min(most, self.scenario.episodes + 2)
            return self._sections(width, height, self._log_panel(game))
        fares = self._fares(game, pick or 0, most - 2, revealed)
        title = self._words.heading("Fares", self._words.days_to_go(game.step % game.run.stride))
        height = min(most, max(len(fares), self.scenario.episodes + 1) + 1)
        left = Panel(title, fares, widest(fares))
        block = self._sections(width, height, left, self._log_panel(game))
        if most - height >= 4:
            booked = self._booked(game, game.step)
            since = game.step - bool(game.step % game.run.stride)
            seats = cabin_panel(self.scenario, self._booked(game, since), booked, None)
            rows = min(most - height - 1, 2 - 2 * self.scenario.booking_limit // -width)
            block += [[], *self._sections(width, rows, seats)]
        return block

    def mistake(self, game: Game, mistake: Mistake) -> str:
        listed = self.scenario.adjustments
        chosen, best = (fare_name(listed[a]) for a in (mistake.chosen, mistake.best))
        when = self._say(self._situation(game, mistake.rows[0]))
        return f"{when}. You chose {chosen}; the best was {best}."

    def _sections(self, width: int, height: int, *sections: Panel) -> Block:
        """Without their outer margins."""
        return [row[1:-1] for row in panels(width + 2, height, *sections)]

    def _booked(self, game: Game, row: int) -> int:
        """As that step began, or will begin."""
        if row % self.scenario.segments:
            return int(cast(AirfareRun, game.run).sales(YOU).held(row - 1))
        return int(game.arrivals.column(YOU, "booked")[row])

    def _situation(self, game: Game, row: int) -> str:
        flight, segment = divmod(row, self.scenario.segments)
        seats = f"{self._booked(game, row):,} of {self.scenario.capacity:,} seats booked"
        return f"Flight {flight + 1}: {self._words.days_to_go(segment)}, {seats}"

    def _fares(self, game: Game, pick: int, room: int, revealed: bool) -> Block:
        scenario, run = self.scenario, cast(AirfareRun, game.run)
        segment, adjustments = game.step % run.stride, scenario.adjustments
        actions, sold = (run.column(YOU, key)[segment :: run.stride] for key in ("action", "sold"))
        worth = worth_of_fares(run, segment)[:, self._booked(game, game.step)] if revealed else None
        order = sorted(range(len(adjustments)), key=lambda action: -adjustments[action])
        shown = [order[i] for i in window(len(order), order.index(pick), room)]

        def figures(action: int) -> list[Part]:
            name, tried = fare_name(adjustments[action]), sold[actions == action]
            return [
                line("▶", chip(name, YELLOW)) if action == pick else line("  ", bold(name), " "),
                self._words.fare(scenario.fare(adjustments[action])),
                amount(np.mean(tried), 0) if len(tried) else faint(MISSING),
                *([] if worth is None else [bold(self.money(worth[action]))]),
            ]

        header = ["", self._say("fare"), "mean sold", *["true worth"] * revealed]
        heading, *rows = table(header, [figures(action) for action in shown])
        return [
            heading,
            *(clickable(row, f"pick({a})") for a, row in zip(shown, rows, strict=True)),
        ]

    def _log_panel(self, game: Game) -> Panel:
        scenario, segments = self.scenario, self.scenario.segments
        sold, rewards = (game.run.column(YOU, key) for key in ("sold", "reward"))
        choices, now = game.choices, min(game.step, game.run.steps - 1)

        def cell(row: int) -> Part:
            if row >= game.step:
                return Segment("?", PLAYER.style) if row == game.step else ""
            return line(faint(fare_name(scenario.adjustments[choices[row]])), f" {sold[row]:>2}")

        def draw(width: int, height: int) -> Block:
            columns = window(segments, now % segments, (width - LOG_MARGINS) // LOG_COLUMN)
            rows: list[list[Part]] = [
                [
                    faint(str(flight + 1)),
                    *(cell(flight * segments + segment) for segment in columns),
                    bold(self.money(rewards[flight * segments :][:segments].sum())),
                ]
                for flight in range(now // segments + 1)[1 - height :]
            ]
            days = [count(sum(scenario.segment_days[segment:]), "day") for segment in columns]
            return table(["", *days, "revenue"], rows, gap=1, least=LOG_COLUMN - 1)

        return Panel(self._words.heading("Your flights", "fare and seats sold"), draw)
