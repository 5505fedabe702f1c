"""The report on a log: its advice, the evidence, and then the notes."""

from engine.fit.bookings.fit import BookingFit
from engine.fit.offers.fit import OfferFit
from tui.draw.html import Section, page
from tui.draw.palette import BOLD
from tui.draw.text import Block, faint, indented, line, paragraph, rule
from tui.reports import layout, web
from tui.reports.fit import bookings, offers


def sections(fit: OfferFit | BookingFit, width: int, height: int) -> Block:
    if isinstance(fit, BookingFit):
        return bookings.sections(fit, width, max(10, min(height, 16)))
    return offers.sections(fit, width, height)


def _size(fit: OfferFit | BookingFit) -> str:
    return bookings.size(fit) if isinstance(fit, BookingFit) else offers.size(fit)


def web_page(fit: OfferFit | BookingFit, title: str) -> str:
    *notes, advice = fit.findings
    parts = [Section(block=sections(fit, web.WIDTH, 24)), Section("Notes", notes)]
    return page(title, _size(fit), parts, lead=advice)


def printed(fit: OfferFit | BookingFit, title: str, width: int) -> Block:
    *notes, advice = fit.findings
    opening = [*paragraph(title, width - 2, BOLD), line(faint(_size(fit))), []]
    return [
        *indented([*opening, *paragraph(advice, width - 2, BOLD), []]),
        *sections(fit, width, 24),
        *indented([[], rule("Notes", width - 2)]),
        *layout.findings(notes, width),
    ]
