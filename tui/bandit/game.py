"""The bandit game: the prices, and what each has sold."""

import math
from typing import cast

import numpy as np
from rich.segment import Segment

from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.classroom.debrief import Mistake
from engine.classroom.game import Game
from engine.config.schema import YOU
from engine.experiment.statistics import wilson_interval
from engine.formatting import amount, count, decimals_for, listing, plain
from tui.clicks import clickable
from tui.draw.marks import chip, range_bar
from tui.draw.palette import PLAYER, RULE, YELLOW, Ink
from tui.draw.text import Block, Line, Part, bold, faint, fit, line, rule, table, widest, window
from tui.game_view import GameView

ESTIMATE = Ink(YELLOW, "●")


class BanditGame(GameView[BanditScenario]):
    def money(self, value: float, *, signed: bool = False) -> str:
        return amount(value, decimals_for(max(self.scenario.prices), 2), signed=signed)

    def score(self) -> str:
        return "revenue a run"

    def rules(self) -> str:
        scenario, cost = self.scenario, self.scenario.unit_cost
        return " ".join(
            [
                f"Earn all you can from {count(scenario.steps, 'customer')}.",
                "Only trying a price tells you how well it sells.",
                *[f"Each sale costs you {plain(cost)}."] * bool(cost),
                *["Each segment has its own demand."] * bool(scenario.segments),
                *[f"Answers come {count(scenario.delay, 'customer')} late."] * bool(scenario.delay),
                *["Demand may change as you play."] * bool(scenario.changes or scenario.season),
            ]
        )

    def prompt(self, game: Game) -> str:
        coming = min(game.turn, game.run.steps - game.step)
        whom = "customer" if coming == 1 else f"{coming} customers"
        if (segment := self._segment(game)) is not None:
            whom += f", who is in {self._called(segment)}"
        left, stock = cast(BanditRun, game.run).stock_left(YOU, game.step), ""
        if self.scenario.stock:
            to_come = count(game.run.steps - game.step, "customer")
            stock = f"{count(int(left), 'unit')} left for {to_come}. "
        return f"{stock}What price for the next {whom}?"

    def outcome(self, game: Game, rows: range) -> str:
        if not rows:
            return "No answers have come yet."
        track, arms = game.run.arrays(YOU), game.run.column(YOU, "arm")[rows]
        sold, earned = int(track["bought"][rows].sum()), track["reward"][rows].sum()
        who = f"{sold} of {len(rows)}" if len(rows) > 1 else "they" if sold else "nobody"
        prices = listing([self._price(arm) for arm in dict.fromkeys(arms.tolist())])
        late = "Earlier answers are in. " * bool(self.scenario.delay)
        return f"{late}At {prices}, {who} bought: {self.money(earned, signed=True)}."

    def board(self, game: Game, pick: int | None, width: int, most: int, revealed: bool) -> Block:
        prices = game.rules.options(self.scenario)
        order = sorted(range(len(prices)), key=prices.__getitem__)
        shown = [order[i] for i in window(len(order), order.index(pick or 0), most - 3)]
        segment = self._segment(game)
        whose = "" if segment is None else f" · {self._called(segment)}"
        paging = f"{len(shown)} of {len(order):,} prices" * (len(shown) < len(order))
        heading = rule(f"What each price earned{whose}", width, faint(paging) if paging else "")
        block = [heading, *self._ladder(game, shown, pick, width, revealed)]
        if len(block) + len(shown) + 2 <= most:
            block += [[], *self._turns(game, shown, width)]
        return block

    def mistake(self, game: Game, mistake: Mistake) -> str:
        rows = mistake.rows
        segment = self._called(int(game.run.column(YOU, "segment")[rows[0]]))
        whom = count(len(rows), "customer") + f" in {segment}" * bool(self.scenario.segments)
        first, last = rows[0] // game.turn + 1, rows[-1] // game.turn + 1
        when = f"in turn {first}" if first == last else f"between turns {first} and {last}"
        chosen, best = self._price(mistake.chosen), self._price(mistake.best)
        return f"You offered {chosen} to {whom}, {when}. The best was {best}."

    def _segment(self, game: Game) -> int | None:
        """The next customer's, if customers differ."""
        differ = self.scenario.segments and not game.over
        return int(game.arrivals.column(YOU, "segment")[game.step]) if differ else None

    def _price(self, arm: int) -> str:
        return plain(self.scenario.prices[arm]) if arm < len(self.scenario.prices) else "no price"

    def _called(self, segment: int) -> str:
        return list(self.scenario.crowds)[segment]

    def _ladder(
        self, game: Game, shown: list[int], pick: int | None, width: int, revealed: bool
    ) -> Block:
        run, segment = cast(BanditRun, game.run), self._segment(game)
        pulls, sales, means = run.counts(YOU, game.heard, segment)
        margins = np.array(self.scenario.prices) - self.scenario.unit_cost
        truths = np.full(len(margins), math.nan)
        if revealed:
            truths = margins * run.market_at(0).chances_at(min(game.step + 1, run.steps), segment)
        decimals = decimals_for(margins.max(), 3)

        def figures(arm: int) -> list[Part]:
            price = self._price(arm)
            label = line("▶", chip(price, YELLOW)) if arm == pick else line("  ", bold(price), " ")
            if arm == len(margins):
                return [label, *[""] * (3 + revealed)]
            return [
                label,
                f"{pulls[arm]:,.0f}",
                f"{sales[arm]:,.0f}",
                amount(means[arm], decimals),
                *[bold(amount(truths[arm], decimals))] * revealed,
            ]

        header = ["  price", "answers", "sold", "earned a\ncustomer", *["true\nmean"] * revealed]
        block = table(header, [figures(arm) for arm in shown])
        room, ends = width - widest(block) - 3, (min(0, margins.min()), margins.max())
        low, high = margins * np.array(wilson_interval(sales, pulls))
        key = "● earned, in its 95% range" + "  ┃ truth" * revealed
        rows = [block[0], line(block[1], "   ", faint(key))]
        for arm, row in zip(shown, block[2:], strict=True):
            span = line(faint("keeps your stock for later"))
            if arm < len(margins):
                span = range_bar(
                    ends, room, ESTIMATE, (low[arm], high[arm]), means[arm], truths[arm]
                )
            rows.append(clickable(line(row, "   ", span), f"pick({arm})"))
        return rows

    def _turns(self, game: Game, shown: list[int], width: int) -> Block:
        """A column for each turn, with its sales in the row of its price."""
        arms, bought = game.run.column(YOU, "arm"), game.run.column(YOU, "bought")
        labels = [self._price(arm) for arm in shown]
        margin, starts = max(map(len, labels)) + 4, range(0, game.run.steps, game.turn)
        cell = min(3, max(2, (width - margin) // len(starts)))
        fitting = (width - margin) // cell
        starts = starts[max(0, min(game.step // game.turn + 1, len(starts)) - fitting) :][:fitting]

        def sales(arm: int, start: int) -> Line:
            if start >= game.step or arms[start] != arm:
                return fit(Segment("·", RULE), cell, ">")
            stop = min(start + game.turn, game.step)
            sold = str(bought[start:stop].sum()) if stop <= game.heard else "?"
            return fit(Segment(sold, PLAYER.style), cell, ">")

        rows = (
            line(fit(faint(f"  {label}"), margin), *(sales(arm, start) for start in starts))
            for arm, label in zip(shown, labels, strict=True)
        )
        return [rule("Sales in each turn", width), *rows]
