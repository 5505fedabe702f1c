"""The live leaderboard, to be read from the back of a room."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from rich.console import Console
from rich.segment import Segment
from textual.app import ComposeResult
from textual.renderables.digits import Digits

from engine.classroom.grading import POLL_SECONDS, Watch
from engine.classroom.standings import Entry, Place, Standings
from engine.errors import printable
from engine.formatting import count, listing, ordinal
from tui.classroom.report import Contest, contests, labels, printed, rank_of
from tui.draw import palette
from tui.draw.marks import chip
from tui.draw.palette import BAD, BOLD, FAINT, WARN
from tui.draw.text import Block, Line, bold, faint, fit, indented, line, on, rule, sized, spread
from tui.job import Job
from tui.screens.canvas import Canvas, Sheet
from tui.screens.dialogs import Dialog
from tui.screens.keys import COMMON_KEYS, Hint, Key, bindings
from tui.screens.page import Page

MEDALS = {1: palette.YELLOW, 2: palette.ICE, 3: palette.ORANGE}
NARROWEST_COLUMN = 34
MOST_FAILURES = 3  # shown under the board
_CONSOLE = Console(width=200)


class Details(Dialog):
    BINDINGS = bindings([Key("i,q,enter", "back")])

    def __init__(self, draw: Callable[[int], Block]) -> None:
        super().__init__("Details", "↑ ↓ scroll · Esc closes")
        self._sheet = Sheet(draw)

    def contents(self) -> ComposeResult:
        yield self._sheet


class Leaderboard(Page):
    KEYS = (
        Key("tab", "other", "Plugins or games"),
        Key("down,pagedown,j", "turn(1)", "Next page"),
        Key("up,pageup,k", "turn(-1)", "Previous page"),
        Key("i,enter", "details", "Intervals and reasons"),
        *COMMON_KEYS,
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, name: str, watch: Watch, workers: int | None) -> None:
        super().__init__()
        self._scenario_name, self._watch, self._graders = name, watch, workers
        self._canvas, self._contest, self._page = Canvas(self._draw), 0, 0
        self.standings: Standings = watch.summary()
        self._shown: object = None

    def contents(self) -> ComposeResult:
        yield self._canvas

    def on_mount(self) -> None:
        self._job = Job(self._watch, self._graders)
        self.set_interval(POLL_SECONDS / 2, self._take_news)

    def on_unmount(self) -> None:
        self._watch.cancel()

    def hints(self) -> list[Hint]:
        return [Hint("tab", "plugins or games"), Hint("down,up", "page"), Hint("i", "details")]

    def after_key(self) -> None:
        self._canvas.redraw()

    def action_other(self) -> None:
        self._contest, self._page = self._contest + 1, 0

    def action_turn(self, by: int) -> None:
        self._page += by

    async def action_details(self) -> None:
        await self.app.push_screen(Details(partial(printed, self.standings, self._scenario_name)))

    def _take_news(self) -> None:
        latest = self._watch.summary()
        if latest.entries != self.standings.entries:
            self.standings = latest
        news = (latest.entries, self._watch.waiting, self._job.problem() or self._watch.problem)
        if news != self._shown:
            self._shown = news
            self._canvas.redraw()

    def _draw(self, width: int, height: int) -> Block:
        inner, entered = width - 4, contests(self.standings)
        contest = entered[self._contest % len(entered)] if entered else None
        tabs = (
            chip(c.title, palette.BLUE) if c is contest else faint(f" {c.title} ") for c in entered
        )
        title = line(" ", bold(f"Leaderboard: {self._scenario_name}"), "  ", *tabs)
        top = on(palette.BAR, spread(title, faint(f"{count(self._watch.parts, 'file')} "), width))
        foot = self._foot(inner)
        room = height - 1 - len(foot)
        if contest:
            body = _board(contest, self._page, inner, room)
        else:
            body = [*[line()] * (room // 2), fit(bold("Nobody is on the board yet."), inner, "^")]
        return [top, *indented([*sized(body, inner, room), *foot], 2)]

    def _foot(self, width: int) -> Block:
        watch, failed = self._watch, self.standings.failed
        latest = sorted(failed, key=lambda entry: entry.graded_at)[-MOST_FAILURES:]
        rows = [line(Segment(f"✖ {entry.reason}", BAD)) for entry in latest]
        if more := len(failed) - len(latest):
            rows.append(line(faint(f"  and {more} more: i lists them")))
        news = line(
            faint("Copy a plugin or a saved game into "),
            bold(printable(str(watch.folder.absolute()))),
        )
        if watch.problem:
            news = line(Segment(watch.problem, BAD))
        elif watch.waiting:
            news = line(
                news, Segment(f"  Grading {printable(listing(sorted(watch.waiting), 3))}…", WARN)
            )
        return [fit(row, width) for row in [*rows, news]]


def _board(contest: Contest, page: int, width: int, height: int) -> Block:
    places = contest.places
    names = labels([place.entry for place in places])
    block = [line(), *_podium(contest, names, width), line()] if height >= 15 else []
    rows = max(1, height - len(block) - 2)
    widest = max(1, (width + 3) // (NARROWEST_COLUMN + 3))
    airy = -(-len(places) // max(1, rows // 2))  # columns that leave a gap between rows
    columns = airy if airy <= widest else min(widest, -(-len(places) // rows))
    pages = -(-len(places) // (rows * columns))
    first = page % pages * rows * columns
    size = (width + 3) // columns - 3
    listed = _rows(contest, names, size)[first : first + rows * columns]
    deep = -(-len(listed) // columns)
    grid = zip_longest(
        *(listed[at : at + deep] for at in range(0, len(listed), deep)), fillvalue=line()
    )
    spaced = 2 * deep <= rows
    paging = f"page {page % pages + 1} of {pages}" * (pages > 1)
    block.append(rule(faint(contest.score), width, paging))
    for cells in grid:
        block += [*[line()] * spaced, line(*(line(cell, "   ") for cell in cells))[:-1]]
    if any(place.entry.note for place in places):
        block += [line(Segment("* may have seen the truth, or played before: i says which", WARN))]
    return block


def _podium(contest: Contest, names: dict[Entry, str], width: int) -> Block:
    size, cards = width // 3, []
    for place in contest.places[:3]:
        colour = MEDALS[place.rank]
        score, look = contest.view.money(place.score.mean), palette.style(colour, bold=True)
        large = _CONSOLE.render_lines(Digits(score, look), pad=False)
        if Digits.get_width(score) > size:
            large = [[], [Segment(score, look)], []]
        title = line(
            chip("=" * place.tied + ordinal(place.rank), colour), " ", _label(place, names)
        )
        cards.append([fit(row, size, "^") for row in [title, *large]])
    return [fit(line(*row), width, "^") for row in zip(*cards, strict=True)]


def _label(place: Place, names: dict[Entry, str]) -> Line:
    return line(bold(names[place.entry]), Segment(" *" * bool(place.entry.note), WARN + BOLD))


def _rows(contest: Contest, names: dict[Entry, str], width: int) -> Sequence[Line]:
    places = contest.places
    scores = [contest.view.money(place.score.mean) for place in places]
    figures, top = max(map(len, scores)), places[0].score.mean
    label = min(max(map(len, names.values())) + 2, (width - figures) * 5 // 10)
    rows = []
    for place, score in zip(places, scores, strict=True):
        look = palette.style(MEDALS.get(place.rank, palette.BLUE))
        room, share = width - label - figures - 8, place.score.mean / top if top > 0 else 0
        length = fit(Segment("━" * round(room * share), look), room)
        rank = fit(Segment(rank_of(place), look + BOLD if place.rank in MEDALS else FAINT), 4, ">")
        name = fit(_label(place, names), label)
        rows.append(line(rank, "  ", name, " ", fit(bold(score), figures, ">"), " ", length))
    return rows
