"""What one cell says: a label, a number or a date, however it is spelt."""

import math
import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

# Text, or from a workbook also a number, a truth value or a date.
Cell = object

MARKS = {"point": ".", "comma": ","}

_UNIT = r"[A-Z]{0,3}[$¢£¤¥฿₠-₿]|[A-Z]{3}|(?i:eur|euros?|usd|gbp|kr|zł|kč|ft|fr|rs|lei)\.?|[円元R]"
_AMOUNT = re.compile(
    rf"([-+]?) ?({_UNIT})? ?([-+]?)([0-9.,](?:[0-9.,' ]*[0-9.,])?)([eE][-+]?[0-9]{{1,3}})?"
    rf" ?({_UNIT})?"
)
# Thousands come in threes, or in twos before the last as in India.
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{2,3}}\1)*[0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other in ((".", ","), (",", "."))
}
# A time and its zone, but not a year that follows them.
_TIME = re.compile(r"[ T][0-9][0-9]?:[^\0 ]*(?: (?![0-9]{4}\b)[^\0 ]*)*")
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()


def label(cell: Cell) -> str:
    """A cell as a person sees it."""
    if isinstance(cell, datetime) and cell.time() == datetime.min.time():
        cell = cell.date()
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return " ".join(unicodedata.normalize("NFKC", text).split())


def folded(cell: Cell) -> str:
    return label(cell).casefold()


def quoted(cell: Cell) -> str:
    text = label(cell)
    return f'"{text if len(text) <= 40 else text[:37] + "..."}"' if text else "empty"


def amount_in(cell: Cell, mark: str) -> tuple[float, str]:
    """(number, currency) with this decimal mark. The number is NaN if there is none."""
    if isinstance(cell, int | float):
        return float(cell), ""
    text = label(cell).replace("−", "-").replace("’", "'")
    found = _AMOUNT.fullmatch(text) if len(text) < 60 else None
    if not found or not _DIGITS[mark].fullmatch(found[4]) or found[4] == mark:
        return math.nan, ""
    digits = re.sub(f"[^0-9{mark}]", "", found[4]).replace(",", ".")
    sign = "-" if "-" in found[1] + found[3] else ""
    return float(sign + digits + (found[5] or "")), found[2] or found[6] or ""


def without_times(cells: list[Cell]) -> list[str]:
    """Dates as text. A million moments are only some hundreds of days."""
    texts = [c if type(c) is str and "\0" not in c else label(c).replace("\0", " ") for c in cells]
    return _TIME.sub("", "\0".join(texts)).split("\0")


def day_in(text: str, order: str) -> float:
    """A date's day number, with its parts in this order where that is in doubt; else NaN."""
    text = label(text).rstrip(",")
    if re.fullmatch(r"[2-7][0-9]{4}([.,][0-9]+)?", text):  # a spreadsheet's count of days
        return _SPREADSHEET_EPOCH + int(text[:5])
    if packed := re.fullmatch(r"(?!(?:19|20)..(?:0.|1[0-2])..$)(\d\d)(\d\d)(\d\d|\d{4})", text):
        text = "/".join(packed.groups())  # 010324 and 01032024, but not 20240301
    with suppress(ValueError):
        return date.fromisoformat(text).toordinal()
    if len(text) > 40:
        return math.nan
    order = "ymd" if re.match("[0-9]{4}", text) else order
    try:
        with warnings.catch_warnings(action="ignore"):
            # The parser fills in what is missing, so a whole date is one that two defaults share.
            day, again = (
                parser.parse(
                    text, default=default, dayfirst=order == "dmy", yearfirst=order == "ymd"
                )
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
    except (ValueError, ArithmeticError):
        return math.nan
    # It also swaps parts that do not fit the order, which would hide a column's true order.
    parts = re.fullmatch(r"([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/. ]+([0-9]+)", text)
    if parts and [int(parts[order.index(part) + 1]) for part in "md"] != [day.month, day.day]:
        return math.nan
    return day.toordinal() if day.date() == again.date() else math.nan
