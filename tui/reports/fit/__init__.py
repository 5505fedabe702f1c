"""The report on a log: its advice, the evidence, and then the notes."""

from engine.fit.bookings.fit import BookingFit
from engine.fit.offers.fit import OfferFit
from tui.draw.palette import BOLD
from tui.draw.text import Block, faint, indented, line, paragraph, rule
from tui.reports import layout
from tui.reports.fit import bookings, offers


def sections(fit: OfferFit | BookingFit, width: int, height: int) -> Block:
    if isinstance(fit, BookingFit):
        return bookings.sections(fit, width, max(10, min(height, 16)))
    return offers.sections(fit, width, height)


def printed(fit: OfferFit | BookingFit, title: str, width: int) -> Block:
    size = bookings.size(fit) if isinstance(fit, BookingFit) else offers.size(fit)
    *notes, advice = fit.findings
    opening = [*paragraph(title, width - 2, BOLD), line(faint(size)), []]
    return [
        *indented([*opening, *paragraph(advice, width - 2, BOLD), []]),
        *sections(fit, width, 24),
        *indented([[], rule("Notes", width - 2)]),
        *layout.findings(notes, width),
    ]
