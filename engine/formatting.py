"""Numbers as people read them, the same in captions, screens and reports."""

import math
from collections.abc import Sequence

MISSING = "·"


def amount(value: float, decimals: int = 2, *, signed: bool = False) -> str:
    """A number with thousands separators and a true minus sign; a dot if there is none."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    rounded = round(float(value), decimals) + 0.0
    sign = "+" if signed and rounded else ""
    return f"{rounded:{sign},.{decimals}f}".replace("-", "−")


def plain(value: float, *, signed: bool = False) -> str:
    """A price or setting with just the digits it has."""
    sign = "+" if signed and value else ""
    return f"{value + 0.0:{sign},.10g}".replace("-", "−")


def percent(share: float, decimals: int = 0) -> str:
    return MISSING if math.isnan(share) else amount(100 * share, decimals) + "%"


def decimals_for(size: float, digits: int = 4) -> int:
    """The decimals that show numbers of about this size to `digits` significant digits."""
    if not 0 < abs(size) < math.inf:
        return 2
    return min(12, max(0, digits - 1 - math.floor(math.log10(abs(size)))))


def told_apart(one: float, other: float) -> tuple[str, str]:
    """Two numbers with enough decimals, within reason, to show which is the larger."""
    usual = decimals_for(one)
    for decimals in range(usual, usual + 4):
        if amount(one, decimals) != amount(other, decimals):
            return amount(one, decimals), amount(other, decimals)
    return amount(one, usual), amount(other, usual)


def listing(words: Sequence[str], most: int = 6) -> str:
    """A, B and C."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(first: int, last: int) -> str:
    return f"{first:,}–{last:,}" if last != first else f"{first:,}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:,}{endings.get(number % 10, 'th')}"
