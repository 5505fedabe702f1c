"""Which column is which, from the ordinary names that people give them."""

import re
from collections.abc import Sequence

from engine.fit.reading.cells import Cell, folded, label

# For each role, its names; those after a bar count only when nothing before it is found.
_PRICE = "price, fare, unit price, price shown, preis, prix, precio | prices, fares"
_SALES = "sold, sales, orders, purchases, bookings, quantity, qty, units, units sold"
ROLES = {
    "bandit": {
        "price": _PRICE,
        "sold": f"{_SALES}, bought, purchased, converted, conversions, buyers | sale, purchase, "
        "conversion, buy, ordered, accepted, booked, transactions, volume, demand",
        "visitors": "visitors, views, offers, visits, impressions, sessions, pageviews, traffic "
        "| customers, users, shown, trials, exposures",
        "unit_cost": "unit cost, cost per unit, cost price, marginal cost, variable cost, item cost"
        " | cost, cogs",
        "date": "date, datetime, timestamp, created at, datum, fecha | day, dt, ds, week | time, "
        "month, period, phase, round",
    },
    "airfare": {
        "days": "days before, days before departure, days to departure, days out, days prior, "
        "days left, days until departure, lead time, lead days, dbd, dtd | days",
        "period": "period, booking period, selling period",
        "departure": "departure, departure date, flight date, travel date, departs, dep date"
        " | arrival date, stay date, check in, check in date",
        "booking_date": "booking date, booked on, booked at, date booked, sale date, purchase date"
        " | date, timestamp",
        "capacity": "capacity, total seats",
        "price": f"{_PRICE}, rate, room rate, adr",
        "sold": f"{_SALES}, seats sold, tickets sold, tickets, passengers, pax, rooms sold"
        " | seats, bought, rooms, demand",
        "booked": "booked, seats booked, booked so far",
        "seats_left": "seats left, seats remaining, seats available, remaining, inventory, stock",
        "flight": "flight, flight id, flight no, flight number | episode, event, sailing, trip"
        " | season, night",
    },
}
# Columns of pricelab's own traces.
TRACE = ("policy", "evaluator", "state", "adjustment")
# A column that counts the bookings cancelled on a day.
CANCELLED = ("cancelled", "canceled", "cancellations")
# A survey's question about one price: the words before it, the price, and the words after.
QUESTION = re.compile(r"(\D*)(\d{1,12}(?:[._,]\d\d?)?)(\D*)")

# A longer name with one of these words is about something else: order id, sales amount.
_ELSE = {"id", "stock", "rate", "pct", "percent", "ratio", "per", "revenue", "amount", "value"}
_ELSE |= {"competitor", "class", "type", "name", "group", "change", "left", "remaining", "time"}
_ELSE |= {"available", "cumulative", "cum", "cost", "old", "previous", "not", "no", "lost", "out"}
_PRODUCT = re.compile(
    r"(product|(menu )?item|article|sku|asin|upc|ean|route|cabin|currency|produkt|artikel|produit)"
    r"( ?(id|name|code|no|number|title|type|description))?|(sell|listing|plan|stock) ?(id|code)"
)


def words(name: Cell) -> str:
    """UnitPrice, unit_price and "Unit price (€)" are all "unit price"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", label(name)[:200])
    return " ".join(re.findall(r"[^\W_]+|%", re.sub(r"[(\[][^%]*?[)\]]", " ", spaced).casefold()))


def is_product(name: Cell) -> bool:
    return bool(_PRODUCT.fullmatch(words(name)))


def called(name: str, header: Sequence[Cell]) -> list[int]:
    """The columns that a person means by this name."""
    for spelling in (label, folded, words):
        if found := [i for i, cell in enumerate(header) if spelling(cell) == spelling(name) != ""]:
            return found
    return []


def recognise(header: Sequence[Cell], study: str) -> dict[str, list[int]]:
    """The likeliest columns for each role: whole names first, then names that contain one."""
    unclaimed = {index: words(cell) for index, cell in enumerate(header) if isinstance(cell, str)}
    found: dict[str, list[int]] = {}
    for matches in (_is, _contains):
        for role, names in ROLES[study].items():
            for choice in names.split(" | "):
                known = choice.split(", ")
                hits = [index for index, name in unclaimed.items() if matches(name, known)]
                if hits and role not in found:
                    found[role] = hits
                    unclaimed = {i: name for i, name in unclaimed.items() if i not in hits}
    return found


def _is(name: str, known: list[str]) -> bool:
    return name.replace(" ", "") in (option.replace(" ", "") for option in known)


def _contains(name: str, known: list[str]) -> bool:
    parts = name.split()
    if len(parts) > 4 or _ELSE.intersection(parts) or "%" in parts:
        return False
    if "date" in parts and {"year", "month", "week", "day"}.intersection(parts):
        return False
    if "date" in parts and not any("date" in option for option in known):
        return False
    return any(f" {option} " in f" {name} " for option in known)
