"""A figure with a lane for each price: its sales, its picture on the scale, and its numbers."""

from collections.abc import Sequence

import numpy as np
from rich.segment import Segment

from engine.bandit.decision import Band, Beliefs, Bonuses
from engine.config.schema import YOU
from engine.formatting import amount, plain
from tui.bandit.figure import BONUS, SCORE_MARK, Figure
from tui.bandit.words import (
    BanditScene,
    arm_offered,
    best_arm,
    counts_shown,
    heard,
    price_of,
    reward,
    segment_shown,
    true_rewards,
)
from tui.draw.canvas import Canvas
from tui.draw.histogram import hill
from tui.draw.marks import chip
from tui.draw.palette import GREY, LINE, PINK, STEEL, TEAL, TEXT, WHITE, YELLOW, style
from tui.draw.text import FRAME, NARROW, Block, Line, bold, clip, faint, fit, line

TALLEST = 8  # rows in a lane
THICKEST = 4  # rows in a bar
OUTCOME_WIDTH = 12
TRUTH_MARK = "┃"
LOOK_BACK = 100_000  # customers, for a price's latest answers


def lane_height(figure: Figure, lanes: int, height: int) -> int:
    """The axis takes a row, but the last bar needs no gap under it."""
    return min(TALLEST, (height - isinstance(figure.form, Beliefs)) // lanes)


class Lanes:
    def __init__(
        self, scene: BanditScene, figure: Figure, arms: Sequence[int], width: int, height: int
    ) -> None:
        self._scene, self._figure, self._arms = scene, figure, arms
        self._pull = scene.run.pull(scene.focus, scene.step) if scene.step else None
        self._offered = arm_offered(scene)
        self._pick = scene.pick if scene.focus == YOU else None
        self._counts, self._rewards = counts_shown(scene), true_rewards(scene)
        self._best = best_arm(scene)
        self._decimals = figure.decimals(self._offered or 0)
        self._rows = max(1, lane_height(figure, len(arms), height))
        self._price_width = max(len(price_of(scene, arm)) for arm in arms) + 4
        self._narrow = width < NARROW - FRAME  # it has no room for the counts and the outcome
        self._left = self._price_width + 1 + (OUTCOME_WIDTH + 1) * (not self._narrow)
        top = float(scene.run.markets[0].margins.max())
        self._number_width = len(reward(scene, top)) + 9
        numbers = self._number_width * (
            1 + (self._rows == 1 and not (scene.hidden or self._narrow))
        )
        self._columns = max(8, width - self._left - numbers - 1)
        self._scale = figure.scale()
        self._canvas = Canvas(width, min(height, self._rows * len(arms) + 1))

    def block(self) -> Block:
        canvas, foot = self._canvas, self._canvas.height - 1
        for lane, arm in enumerate(self._arms):
            top, colour = lane * self._rows, YELLOW if arm == self._offered else STEEL
            if isinstance(form := self._figure.form, Beliefs):
                rows = self._belief(form, arm, top, colour)
            else:
                rows = self._bar(arm, top, colour)
            if np.isfinite(truth := self._figure.truth[arm]):
                for y in rows:
                    canvas.write(self._x(truth), y, TRUTH_MARK, WHITE, bold=True)
            self._mark_score(arm, rows, colour)
            self._label(arm, top + max(0, rows[-1] - top - 2))
            action = "inspect" if self._pick is None else "pick"
            canvas.on_click(0, top, canvas.width, self._rows, f"{action}({arm})")
        if not self._narrow:
            canvas.put(0, foot, fit(faint(self._figure.unit), self._left - 1, ">"))
        canvas.put(self._left, foot, self._scale.line(self._columns))
        return canvas.block()

    def _x(self, value: float) -> int:
        within = np.clip(np.nan_to_num(value), self._scale.low, self._scale.high)
        return self._left + int(self._scale.place(within, self._columns))

    def _belief(self, form: Beliefs, arm: int, top: int, colour: int) -> range:
        """Each hill is as tall as its lane: only its place and width mean anything."""
        margin, a, b = form.margins[arm], form.a[arm], form.b[arm]
        rewards = np.linspace(self._scale.low, self._scale.high, self._columns)
        chances = rewards / (margin or 1)
        p = np.clip(chances, 1e-9, 1 - 1e-9)
        log_density = (a - 1) * np.log(p) + (b - 1) * np.log1p(-p)
        density = np.exp(log_density - log_density.max()) * (np.abs(chances - p) < 1e-6)
        grounded = self._rows > 2
        outline = hill(density * (density > 0.02), self._rows - grounded, 1 if grounded else 0.8)
        for row, text in enumerate(outline):
            self._canvas.write(self._left, top + row, text, colour)
        bottom = top + self._rows - 1
        if grounded:
            self._canvas.write(self._left, bottom, "▔" * self._columns, LINE)
        covered = self._x(form.draws[arm]) == self._x(self._figure.truth[arm])
        return range(max(top, bottom - (grounded or covered)), bottom + 1)

    def _bar(self, arm: int, top: int, colour: int) -> range:
        figure, thickness = self._figure, min(THICKEST, max(1, self._rows * 2 // 3))
        first = top + (self._rows - thickness) // 2
        rows, solid = range(first, first + thickness), "█" if self._rows > 1 else "▆"
        pieces = [(self._scale.low, self._scale.high, "┈", LINE)]
        if isinstance(band := figure.form, Band):
            pieces.append((band.low[arm], band.high[arm], "▒", colour))
            pieces.append((band.centre[arm], band.centre[arm], solid, colour))
        elif figure.bars is not None:
            if isinstance(figure.form, Bonuses):
                pieces.append((figure.bars[arm], figure.scores[arm], BONUS, PINK))
            if np.nan_to_num(figure.bars[arm]):
                slight = self._x(figure.bars[arm]) == self._x(0)
                pieces.append((0, figure.bars[arm], "▏" if slight else solid, colour))
        for start, stop, char, ink in pieces:
            left, right = sorted((self._x(start), self._x(stop)))
            for y in rows[-1:] if ink == LINE else rows:
                self._canvas.write(left, y, char * (right - left + 1), ink)
        return rows

    def _mark_score(self, arm: int, rows: range, colour: int) -> None:
        figure, score = self._figure, self._figure.scores[arm]
        if figure.spans:
            beyond = "▶" if score > self._scale.high else "◀" if score < self._scale.low else ""
            x, ink = self._x(score), colour if self._rows > 2 or colour == YELLOW else TEXT
            self._canvas.write(x, rows[-1], beyond or SCORE_MARK, ink, bold=True)
        elif terms := figure.terms(arm, self._offered or 0):
            self._write_terms(arm, terms, rows[len(rows) // 2], colour)

    def _write_terms(self, arm: int, terms: str, y: int, colour: int) -> None:
        """On the mean, on the bonus or after both: wherever they cover no end and no mark."""
        figure, truth = self._figure, self._figure.truth[arm]
        assert figure.bars is not None
        mean, score = self._x(figure.bars[arm]), self._x(figure.scores[arm])
        mark = self._x(truth) if np.isfinite(truth) else -1
        for start, stop, words in (
            (self._x(0), mean, chip(terms, colour)),
            (mean + 1, score, chip(terms, PINK)),
            (score + 1, self._left + self._columns, faint(f" {terms} ")),
            (max(score, mark) + 1, self._left + self._columns, faint(f" {terms} ")),
        ):
            if (end := start + len(words.text)) <= stop and not start <= mark < end:
                self._canvas.put(start, y, words)
                return
        if arm == self._offered:  # the sentence quotes these
            self._canvas.put(self._x(0), y, chip(terms, colour))

    def _label(self, arm: int, y: int) -> None:
        canvas, stacked, right = self._canvas, self._rows > 1, self._left + self._columns + 2
        canvas.put(0, y, self._price(arm))
        if not self._narrow:
            self._label_counts(arm, y)
        ink = YELLOW if arm == self._offered else TEXT
        score = Segment(self._figure.score(arm, self._decimals), style(ink, bold=ink == YELLOW))
        canvas.put(right, y, line(faint(f"{self._figure.word} "), score))
        if not self._scene.hidden and (stacked or not self._narrow):
            best = arm == self._best
            value = self._true_value(arm)
            truth = line(faint("true "), bold(f"{value} *") if best else faint(value))
            canvas.put(right + self._number_width * (not stacked), y + stacked, truth)

    def _true_value(self, arm: int) -> str:
        """In the units of its mark on the scale; in money if it has none."""
        figure = self._figure
        if isinstance(figure.form, Bonuses) and figure.form.scaled:
            return amount(figure.truth[arm], 3)
        marked = np.isfinite(figure.truth[arm])
        return reward(self._scene, figure.truth[arm] if marked else self._rewards[arm])

    def _label_counts(self, arm: int, y: int) -> None:
        canvas, stacked = self._canvas, self._rows > 1
        sales, pulls = (amount(each[arm], 0) for each in (self._counts.sales, self._counts.pulls))
        sold = f"{sales} of {pulls}" if self._counts.pulls[arm] else "untried"
        if not stacked:
            outcome = self._outcome(arm) or faint(sold)
            canvas.put(self._price_width + 1, y, clip(outcome, OUTCOME_WIDTH))
        else:
            canvas.put(self._price_width + 1, y, clip(self._outcome(arm), OUTCOME_WIDTH))
            fuller = f"sold {sold}" if sold != "untried" else sold
            words = fuller if len(fuller) <= self._left - 3 else sold
            canvas.put(2, y + 1, clip(faint(words), self._left - 3))
        if self._rows > 3 or (self._rows == 3 and isinstance(self._figure.form, Beliefs)):
            canvas.put(2, y + 2, self._latest(arm))

    def _price(self, arm: int) -> Line:
        price = price_of(self._scene, arm)
        pointer = "▶" if arm == (self._offered if self._pick is None else self._pick) else " "
        if arm == (self._scene.selected if self._pick is None else self._pick):
            return line(bold(pointer), chip(price, TEXT))
        if arm == self._offered:
            return line(Segment(pointer, style(YELLOW)), chip(price, YELLOW))
        return line("  ", bold(price))

    def _outcome(self, arm: int) -> Line:
        if not self._pull or arm != self._offered:
            return []
        if self._scene.hidden and heard(self._scene) < self._scene.step:
            return line(chip("waiting", LINE))
        if not self._pull.bought:
            return line(chip("no sale", LINE))
        earned = f"SOLD {plain(self._scene.run.markets[0].margins[arm], signed=True)}"
        return line(chip(earned if len(earned) <= OUTCOME_WIDTH - 2 else "SOLD", TEAL))

    def _latest(self, arm: int) -> Line:
        """The last few answers to have come from customers who saw this price."""
        scene, last = self._scene, heard(self._scene)
        track, rows = scene.run.tracks[scene.focus], slice(max(0, last - LOOK_BACK), last)
        saw = track["arm"][rows] == arm
        if (segment := segment_shown(scene)) is not None:
            saw &= track["segment"][rows] == segment
        marks = Segment("·", style(GREY)), Segment("✓", style(TEAL))
        return [marks[bought] for bought in track["bought"][rows][saw][-OUTCOME_WIDTH:].tolist()]
