"""Reading a log of offers: one row for each, or totals."""

import shlex
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.fit.reading.cells import amount_in
from engine.fit.reading.log import Log
from engine.fit.reading.rules import Sold, mixed_products, read_sold
from engine.formatting import count, plain


class Offers(NamedTuple):
    prices: Floats
    offers: Floats
    sales: Floats


def read_offers(log: Log) -> Offers:
    """The rows that hold at least one offer."""
    price, sold = log.find("price"), read_sold(log)
    if price is None or sold is None:
        wanted = {"price": "prices" * (price is None), "sold": "sales" * (sold is None)}
        raise log.missing(**{role: what for role, what in wanted.items() if what})
    prices, (visitors, described) = log.amounts(price), _visitors(log, sold)
    if visitors is not None and _ends_with_totals(visitors, sold.counts):
        log.notices.append(f"Set aside row {log.row_numbers[-1]:,}, the sum of the rows above it.")
        log.keep(np.arange(len(log)) < len(log) - 1)
        prices, visitors, sold = prices[:-1], visitors[:-1], sold._replace(counts=sold.counts[:-1])
    problems = mixed_products(log, prices)
    if visitors is None and not np.isin(sold.counts, (0, 1)).all():
        problems += _no_visitors(log, sold)
    if problems:
        raise log.error(*problems)
    offers = np.ones(len(log)) if visitors is None else visitors
    _check_sales(log, sold, prices, offers)
    log.notices.append(f"Prices are from {price.name} and sales from {sold.meaning}; {described}.")
    if empty := int((offers == 0).sum()):
        log.notices.append(f"Set aside {count(empty, 'row')} with no visitors.")
    rows = Offers(prices[offers > 0], offers[offers > 0], sold.counts[offers > 0])
    _require_an_answer(log, rows, sold)
    return rows


def _ends_with_totals(visitors: Floats, sales: Floats) -> bool:
    return len(sales) > 2 and all(0 < part[-1] == part[:-1].sum() for part in (visitors, sales))


def _visitors(log: Log, sold: Sold) -> tuple[Floats | None, str]:
    text = log.options.visitors
    if text and not log.called(text) and not np.isnan(amount_in(text, ".")[0]):
        number = log.typed_number(text, "--visitors")
        if number < 1 or number % 1:
            raise log.error(f"--visitors {text} must be a column, or a whole number from 1 up.")
        return np.full(len(log), number), f"each row is taken as {count(int(number), 'visitor')}"
    if column := log.find("visitors"):
        visitors = log.counts(column)
        if not text and _look_like_customers(sold, visitors):
            raise log.error(
                f"no row has more than one sale, so {column.name} may count something other than "
                "the visitors who saw the price.",
                "Add --visitors 1 if each row is one customer, or else "
                f"--visitors {shlex.quote(column.name)}.",
            )
        return visitors, f"visitors are from {column.name}"
    return None, "each row is one offer"


def _look_like_customers(sold: Sold, visitors: Floats) -> bool:
    if sold.counts.max() > 1 or visitors.max() <= 1:
        return False
    # Were the rows totals, about this many would have two sales.
    doubles = (visitors * (visitors - 1)).sum() / 2 * (sold.counts.sum() / visitors.sum()) ** 2
    return sold.is_yes_or_no or bool(doubles > 5)


def _no_visitors(log: Log, sold: Sold) -> list[str]:
    name = sold.column.name
    lines = [
        f"{name} counts sales, but no column counts the visitors who saw each price, so the "
        "chance of a sale is unknown.",
        "Give --visitors COLUMN, or --visitors NUMBER if every row had about as many.",
    ]
    if hint := log.bookings_hint("flight"):
        lines += hint
    elif (sold.counts == 0).any():
        lines.append(f"If each row is one customer, add --sold {shlex.quote(name + '>0')}.")
    return [*lines, log.column_list]


def _check_sales(log: Log, sold: Sold, prices: Floats, offers: Floats) -> None:
    column, sales = sold.column, sold.counts
    advice = "Check that --sold and --visitors name counts of sales and of visitors."
    log.refuse(column, sales > offers, "which is more than that row's visitors", advice)
    if sold.is_guess:
        advice = f"Name the count of sales with --sold, even if it is {column.name}."
        paid = (sales > 0) & (prices > 0)
        units = sales[paid] / prices[paid]
        # Counts are all multiples of their prices by luck about once in the prices' product.
        unlikely = np.log10(np.maximum(np.unique(prices[paid]), 1)).sum() > 3
        if unlikely and np.allclose(units, units.round().clip(1), rtol=0, atol=1e-6):
            log.refuse(column, paid, "a multiple of the price, so it looks like money", advice)
        log.refuse(column, sales % 1 > 0, "which is not a whole number of sales", advice)


def _require_an_answer(log: Log, rows: Offers, sold: Sold) -> None:
    if not rows.sales.any():
        raise log.error(
            f"there are no sales in {sold.meaning}, so the log cannot say which price is best.",
            "If there were some, say which values count with --sold COLUMN=VALUE.",
        )
    if np.ptp(rows.prices) == 0:
        raise log.error(
            f"only one price was tried, {plain(rows.prices[0])}, so the log cannot say how demand "
            "changes with price. Try at least two."
        )
    if (rows.sales == rows.offers).all():
        raise log.error(
            "every offer is a sale, so the log cannot say how demand changes with price.",
            "Include the offers that were refused, or count them with --visitors.",
        )
