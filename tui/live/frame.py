"""What surrounds a view: the status line, the tabs, the caption and the timeline."""

from rich.segment import Segment

from engine.config.schema import PLACEHOLDER
from engine.experiment.run import Mark
from tui.draw import palette
from tui.draw.marks import chip
from tui.draw.palette import ACCENT, BAD, BOLD, FAINT, PLAIN, RULE, WARN
from tui.draw.text import (
    Block,
    Line,
    bold,
    cells_to_line,
    faint,
    line,
    on,
    paragraph,
    sized,
    spread,
    width_of,
)
from tui.live.session import Session
from tui.scene import label_of

# While playing, a mark's caption stays up this long after it has passed.
LINGER_SECONDS = 3
MOST_CAPTION_ROWS = 9


def state(playing: bool) -> Segment:
    return chip("PLAYING", palette.TEAL) if playing else chip("PAUSED ", palette.ORANGE)


def status(session: Session, width: int) -> Line:
    run, step, playback = session.run, session.cursor, session.playback
    right = line(faint(f" run {run.number}  ")) if width >= 100 or run.number else line(" ")
    right += line(session.presentation.episode(run, step, with_total=width >= 100))
    total = f"{run.steps:,}"
    counter = line(
        bold(f"step {step:,}"), faint(f"/{total}".ljust(2 * len(total) + 3 - len(f"{step:,}")))
    )
    right = line(right, counter, state(playback.playing), faint(f" {playback.label:<9}"))
    # The name in focus matters more than the scenario's.
    focus = line(" ", label_of(run.scenario, session.focus))
    names = [line(" ", bold(name), " ") for name in (run.scenario.title, session.source.name[:24])]
    room = width - width_of(focus + right) - 2
    name = next((name for name in names if 2 < width_of(name) <= room), [])
    return on(palette.BAR, spread(name + focus, right, width))


def tabs(session: Session, width: int) -> Line:
    scenario, names = session.run.scenario, []
    for number, view in enumerate(scenario.VIEWS, 1):
        name = f"{number} {session.presentation.say(scenario, view).capitalize()[:10]}"
        names.append(chip(name, palette.BLUE) if view == session.view else faint(f" {name} "))
    flags = {
        "truth hidden": session.hidden,
        "recording": session.run.recorded,
        "what-if": bool(session.versions.shown),
        "unsaved": session.unsaved,
    }
    shown = [flag for flag, on in flags.items() if on]
    room = width - sum(len(name.text) for name in names) - 2
    for at in reversed(range(len(names))):  # the last tabs give up their names if room is short
        if room < len(" · ".join(shown[:2])) and scenario.VIEWS[at] != session.view:
            room += len(names[at].text) - 3
            names[at] = faint(f" {at + 1} ")
    while len(" · ".join(shown)) > room and shown:
        shown.pop()
    return spread(line(" ", *names), Segment(" · ".join(shown) + " ", WARN), width)


def timeline(session: Session, moments: list[Mark], width: int) -> Line:
    run, span = session.run, width - 2

    def place(step: int) -> int:
        return step * (span - 1) // run.steps

    here = place(session.cursor)
    cells = [("━", ACCENT) if column < here else ("─", RULE) for column in range(span)]
    for mark in moments:
        cells[place(mark.step)] = ("┿", ACCENT) if place(mark.step) < here else ("┼", RULE)
    for step in [*(m.step for m in session.marks), *(w.step for w in session.versions.shown)]:
        cells[place(min(step, run.steps))] = ("◆", WARN)
    cells[here] = ("●", ACCENT + BOLD)
    return line(" ", cells_to_line(cells))


def _captioned_here(session: Session) -> Mark | None:
    mark = None if session.playback.playing else session.mark_here
    return mark if mark and mark.caption and (not session.slide or session.shows(mark)) else None


def caption(session: Session, width: int) -> Block:
    """The mark's at the cursor, or else the tour's."""
    if mark := _captioned_here(session):
        other = " (Marked with other what-ifs.)" * (not session.fits(mark))
        words = f"Step {mark.step:,}: {session.words_of(mark)}{other}"
        text = paragraph(words, width - 4, BOLD, most=MOST_CAPTION_ROWS)
        return [line(Segment(" ┃ ", WARN), row) for row in text]
    return [line(Segment(" ┃ ", ACCENT), row) for row in _tour_caption(session, width - 4)]


def _tour_caption(session: Session, width: int) -> Block:
    """Every stop gets the same room, so that the view above holds still.

    A caption speaks of its own step and view, and is shown with no other.
    """
    if not (slide := session.slide):
        return []
    longest = max((PLACEHOLDER.sub("00000", s.mark.caption) for s in session.slides), key=len)
    rows = min(6, len(paragraph("00/00 " + longest, width)))
    number = f"{slide.number}/{session.slides[-1].number}"
    if session.is_playing_on:
        text = paragraph("Playing on to the next stop. Enter goes straight there.", width, FAINT)
    elif session.goal != slide.mark.step or session.view != slide.mark.view:
        text = paragraph(f"You have left stop {number}. Enter goes on to the next.", width, FAINT)
    else:
        words = f"{number} {session.words_of(slide.mark)}"
        text = paragraph(words, width, WARN + BOLD if slide.asks else BOLD, most=MOST_CAPTION_ROWS)
    return sized(text, width, max(rows, len(text)))


def message(session: Session, moments: list[Mark], width: int) -> Block:
    """The most pressing thing to say, if there is any."""
    run, step, playback = session.run, session.cursor, session.playback
    since = step - LINGER_SECONDS * playback.speed * playback.playing
    plain = (Mark(step=m.step, caption="Your mark.") for m in session.marks if not m.caption)
    passed = [mark for mark in [*plain, *moments] if since <= mark.step <= step]
    passed.sort(key=lambda mark: mark.step)
    words, style = "", PLAIN
    if session.notice:
        words, style = session.notice, WARN
    elif session.problem and step == run.length and session.ready:
        words, style = session.problem, BAD
    elif session.ready and session.goal > step:
        words, style = f"Simulating up to step {session.goal:,}…", FAINT
    elif session.slide or _captioned_here(session):
        return []
    elif passed:
        captions = [mark.caption for mark in passed if mark.step == passed[-1].step]
        words, style = f"◆ Step {passed[-1].step:,}: {' '.join(captions)}", ACCENT
    elif step == run.steps:
        words, style = "The end of the run. Space plays it again, and R starts another.", FAINT
    elif (market := run.scenario.market_of(run.number)) is not None:
        meets = f"Run {run.number} meets possible market {market} of a fit"
        words, style = f'{meets}, so "true" and "exact" are a guess.', FAINT
    return [line(" ", row) for row in paragraph(words, width - 2, style, most=4)]
