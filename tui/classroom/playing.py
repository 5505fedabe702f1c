"""The game's screen. Its only way to the truth asks first, and is noted in the saved game."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from rich.segment import Segment
from textual import events, on
from textual.widgets import Static

from engine import recording
from engine.classroom.debrief import Debrief
from engine.classroom.game import Game
from engine.config.schema import MAX_RUN_NUMBER, YOU
from engine.recording import Player
from tui.classroom import attempts, debrief
from tui.draw.axes import Horizontal
from tui.draw.chart import Series, chart
from tui.draw.marks import chip
from tui.draw.palette import BOLD, FAINT, PLAYER, WARN, YELLOW
from tui.draw.text import Block, bold, faint, indented, line, paragraph, rule, spread
from tui.live import frame, rescue
from tui.screens.canvas import as_text
from tui.screens.dialogs import Box, Question
from tui.screens.keys import COMMON_KEYS, Hint, Key, bindings
from tui.screens.page import unless_unsaved
from tui.screens.report import Report
from tui.screens.saving import Saveable, picture_of, save_form
from tui.source import Source
from tui.studies import presentation_of

LEAST_CHART = 7  # rows


class Playing(Report):
    KEYS = (
        Key("down,j", "choose(1)", "Pick the next one down"),
        Key("up,k", "choose(-1)", "Pick the next one up"),
        Key("enter,right,l", "offer", "Offer your pick"),
        Key("right_square_bracket", "keep_offering", "Keep offering it"),
        Key("t", "truth", "Look at the truth"),
        Key("r", "again(0)", "Start again, same customers"),
        Key("R", "again(1)", "Start again, new customers"),
        Key("s", "save", "Save the game"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, source: Source, game: Game, rescued_from: Path | None = None) -> None:
        super().__init__("")
        self._source, self._rescued_from = source, rescued_from
        self._presentation = presentation_of(game.scenario)
        self._view = self._presentation.game(game.scenario)
        self._options = game.rules.options(game.scenario)
        self._begin(game)

    def _begin(self, game: Game) -> None:
        attempts.count_attempt(game)
        self.game, self._revealed, self._outcome = game, False, ""
        self.debrief: Debrief | None = None
        self._saved: object = None if self._rescued_from else self._state()
        self._pick = self._options.index(min(self._options, key=abs))

    def _state(self) -> object:
        return self.game.step, self.game.player

    @property
    def unsaved(self) -> str:
        return "this game's choices" * bool(self.game.step and self._saved != self._state())

    def rescue(self) -> None:
        path = self._rescued_from or rescue.new_path(self._source.name, recording.SUFFIX)
        recording.save(self.game.recording(), path)

    def give_up(self) -> None:
        rescue.release(self._rescued_from)

    def hints(self) -> list[Hint]:
        if self.game.over:
            return [Hint("s", "save"), Hint("down,up", "scroll"), Hint("R", "play new customers")]
        playing = [Hint("down,up", "pick"), Hint("enter", "offer")]
        return [*playing, Hint("right_square_bracket", "keep offering"), Hint("t", "truth")]

    def about(self, width: int) -> Block:
        ending = (
            "At the end you are ranked among the algorithms, which meet the same customers. "
            "A saved game says if you looked at the truth, or had played these customers before."
        )
        return [*paragraph(self._view.rules(), width), [], *paragraph(ending, width)]

    def on_mount(self) -> None:
        self._debrief_if_over()

    @on(events.Resize)
    def _fit_status(self) -> None:
        self.after_key()

    def after_key(self) -> None:
        super().after_key()
        game, earned = self.game, self.game.earned[-1]
        turns = f"turn {game.step // game.turn + 1} of {-(-game.run.steps // game.turn)}"
        progress = chip("GAME OVER" if game.over else turns, YELLOW)
        state = line(frame.state(not game.over), progress, f"  step {game.step:,}")
        flags = [
            *[f"run {game.number:,}"] * bool(game.number),
            *["truth seen"] * (game.player.looked_at is not None),
            *[f"attempt {game.player.attempt:,}"] * (game.player.attempt > 1),
        ]
        who = line(state, "  ", bold(game.player.name), faint(f" plays {self._source.name}"))
        score = line(Segment("".join(f"  {flag}" for flag in flags), WARN), faint("  revenue "))
        status = spread(who, line(score, bold(self._view.money(earned))), self.app.size.width - 2)
        self.query_one("#heading", Static).update(as_text(status))
        self.sheet.redraw()

    def body(self, width: int, height: int) -> Block:
        game, view, inner = self.game, self._view, width - 2
        if self.debrief:
            return indented([[], *debrief.drawn(self.debrief, game, view, inner, height - 1)])
        if game.over:
            return indented([[], line(faint("The algorithms are meeting your customers…"))])
        news = paragraph(self._outcome or view.rules(), inner, FAINT, most=2)
        prompt = paragraph(view.prompt(game), inner, PLAYER.style + BOLD, most=2)
        block = [*[line()] * (2 - len(news) + (height > 22)), *news, *prompt, []]
        block += view.board(game, self._pick, inner, height - len(block), self._revealed)
        if (room := height - len(block) - 2) >= LEAST_CHART:
            block += [[], rule("Your revenue", inner), *self._revenue(inner, room)]
        return indented(block[:height])

    def _revenue(self, width: int, height: int) -> Block:
        run, earned = self.game.run, self.game.earned
        axis = Horizontal(0, run.steps, whole=True, title="steps")
        return chart(width, height, axis, [Series(np.arange(len(earned)), earned, PLAYER, YOU)])

    def action_pick(self, option: int) -> None:
        self._pick = option

    def action_choose(self, by: int) -> None:
        if self.game.over:
            self.query_one(Box).scroll_relative(y=2 * by, immediate=True)
        else:
            self._pick = self._presentation.next_pick(self._options, self._pick, by)

    def action_offer(self, steps: int | None = None) -> None:
        game, before = self.game, self.game.heard
        if game.over:
            return
        game.play(self._pick, steps)
        attempts.note_progress(game)
        self._outcome = "" if game.over else self._view.outcome(game, range(before, game.heard))
        self._debrief_if_over()

    def _debrief_if_over(self) -> None:
        if (game := self.game).over:
            self.in_background(game.debrief, partial(self._show_debrief, game))

    def action_keep_offering(self) -> None:
        """To the end of this flight, or of these 100 customers, in whole turns."""
        game, stride = self.game, self.game.run.stride
        self.action_offer(-(-(stride - game.step % stride) // game.turn) * game.turn)

    def _show_debrief(self, game: Game, ended: Debrief) -> None:
        if game is self.game:
            self.debrief = ended
            self.after_key()
            self.tell("s saves this game, to hand in or to replay." * bool(self.unsaved))

    async def action_truth(self) -> None:
        def look() -> None:
            self.game.look()
            attempts.note_progress(self.game)
            self._revealed = not self._revealed

        if self.game.player.looked_at is not None:
            look()
        elif not self.game.over:
            words = "Look at the truth? The saved game will say that you did."
            await self.app.push_screen(Question("The truth", words, {"y": ("yes, look", look)}))

    async def action_again(self, runs_on: int) -> None:
        def begin() -> None:
            old, self._rescued_from = self.game, None
            number = (old.number + runs_on) % MAX_RUN_NUMBER
            self._begin(Game(old.scenario, Player(name=old.player.name), number))

        await unless_unsaved(self.app, [self], "Start again", begin)

    async def action_save(self) -> None:
        game, state = self.game, self._state()

        def saved(path: Path) -> None:
            self._saved = state
            if path.absolute() != self._rescued_from:
                self.give_up()

        stem = re.sub(r"\W+", "-", game.player.name).strip("-") or "game"
        hint = "To hand in, or to replay." if game.over else "pricelab replay goes on from here."
        file = Saveable(
            "Game",
            stem + recording.SUFFIX,
            lambda path: recording.saving(game.recording(), path),
            hint,
            saved,
        )
        await self.app.push_screen(save_form(self, [file, picture_of(self, stem)]))
