"""Reading a log of offers: a row for each, totals, or a survey with a column for each price."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Flags, Floats, Ints
from engine.errors import InputError
from engine.experiment.statistics import significant
from engine.fit.options import typed
from engine.fit.reading import names
from engine.fit.reading.cells import amount_in, label, without_times
from engine.fit.reading.log import Log
from engine.fit.reading.rules import Sold, chosen_columns, read_sold, yes_or_no
from engine.fit.reading.sheet import MOST_GROUPS, Column, first_few
from engine.formatting import count, plain


class Offers(NamedTuple):
    prices: Floats
    visitors: Floats
    sales: Floats
    days: Floats  # all 0 in a log without dates
    costs: Floats  # of one sale; NaN where the log does not say
    log_rows: Ints  # where each came from

    def only(self, rows: Flags) -> "Offers":
        return Offers._make(part[rows] for part in self)

    def counts_by(self, codes: Ints) -> tuple[Floats, Floats]:
        """[code]: visitors, and sales."""
        return totals(codes, self.visitors), totals(codes, self.sales)


def totals(codes: Ints, values: Array) -> Floats:
    return np.bincount(codes, values).astype(float)


def combined(*columns: Array) -> Ints:
    """[row]: a code from 0 up, for each combination of values that occurs."""
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        whole = column if column.dtype.kind == "i" else np.searchsorted(np.unique(column), column)
        codes = codes * (int(whole.max()) + 1) + whole
        if codes.max() < 4 * len(codes):  # counting is much quicker than sorting
            codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        else:
            codes = np.unique(codes, return_inverse=True)[1]
    return codes


def read_offers(log: Log) -> tuple[Offers, list[Column]]:
    """The rows that hold at least one offer, and the columns that might sort them into groups."""
    used: list[Column | None]
    if asked := _survey(log):
        used = [*asked.values()]
        sales = np.concatenate([yes_or_no(column) for column in asked.values()])
        prices, visitors = np.repeat(list(asked), len(log)), np.isfinite(sales).astype(float)
        shown = first_few([column.name for column in asked.values()])
        log.notices.append(f"Each answer in {shown} is one offer, at the price in its name.")
    else:
        prices, visitors, sales, used = _long_form(log)
    source = np.arange(len(prices)) % len(log)
    date = log.find("date") if log.options.date else next(iter(log.candidates("date")), None)
    costs = _costs(log, np.full(len(log), prices.max()) if asked else prices)
    rows = Offers(prices, visitors, sales, _days(log, date)[source], costs[source], source)
    used += [date, *log.candidates("unit_cost"), *log.candidates("visitors")]
    options = log.options
    used += map(log.called, filter(None, [options.by, options.unit_cost, options.visitors]))
    # A column with no name is a DataFrame's index.
    taken = {"", *(column.name for column in used if column), *chosen_columns(log)}
    others = [c for c in (*log.columns.values(), *log.groupings) if c.name not in taken]
    others = [c for c in others if len(c.cells) <= MOST_GROUPS or names.is_product(c.name)]
    return rows.only(visitors > 0), others


def _long_form(log: Log) -> tuple[Floats, Floats, Floats, list[Column | None]]:
    price, sold = log.find("price"), read_sold(log)
    if price is None or sold is None:
        wanted = {"price": "prices" * (price is None), "sold": "sales" * (sold is None)}
        raise log.missing(**{role: what for role, what in wanted.items() if what})
    prices, (visitors, described) = _prices(log, price), _visitors(log, sold)
    if visitors is not None and _ends_with_totals(visitors, sold.counts):
        log.notices.append(f"Set aside row {log.row_numbers[-1]:,}, the sum of the rows above it.")
        log.keep(np.arange(len(log)) < len(log) - 1)
        prices, visitors, sold = prices[:-1], visitors[:-1], sold._replace(counts=sold.counts[:-1])
    if visitors is None and not np.isin(sold.counts, (0, 1)).all():
        raise log.error(*_no_visitors(log, sold))
    offers = np.ones(len(log)) if visitors is None else visitors
    _check_sales(log, sold, prices, offers)
    if not sold.counts.any():
        raise log.error(
            f"there are no sales in {sold.meaning}, so the log cannot say which price is best.",
            "If there were some, say which values count with --sold COLUMN=VALUE.",
        )
    log.notices.append(f"Prices are from {price.name} and sales from {sold.meaning}; {described}.")
    if empty := int((offers == 0).sum()):
        log.notices.append(f"Set aside {count(empty, 'row')} with no visitors.")
    return prices, offers, sold.counts, [price, sold.column]


def _survey(log: Log) -> dict[float, Column]:
    """By price, columns of yes or no whose names differ only in it: buy_at_10, buy_at_15."""
    if log.options.price or log.options.sold:
        return {}
    alike = defaultdict[str, dict[float, Column]](dict)
    for column in (*log.columns.values(), *log.groupings):
        if (name := names.QUESTION.fullmatch(column.name)) and len(column.cells) < 20:
            answers = yes_or_no(column)[column.filled]
            if len(answers) and np.isfinite(answers).all():
                alike[name[1] + name[3]][float(re.sub("[_,]", ".", name[2]))] = column
    # q1, q2 and q3 are not prices.
    sets = (each for each in alike.values() if sorted(each) != list(range(1, len(each) + 1)))
    asked = max(sets, key=len, default={})
    priced = {c.name for c in log.candidates("price")} - {c.name for c in asked.values()}
    return {} if len(asked) < 2 or priced else asked


def _prices(log: Log, column: Column) -> Floats:
    if not log.options.list_price:
        return log.amounts(column)
    full = log.typed_number(log.options.list_price, "--list-price")
    texts = [label(cell).removesuffix("%").strip() for cell in column.cells]
    in_percent = re.search(r"(?i)%|pct|percent", " ".join(map(label, [column.name, *column.cells])))
    off = log.amounts(replace(column, cells=[*texts])) * (full / 100 if in_percent else 1)
    log.refuse(column, off > full, f"which is more than --list-price {plain(full)} allows")
    if 0 < off.max() < 0.02 * full:
        raise log.error(f"{column.name} looks like a fraction. Write it as money, or as 10%.")
    unit = "a percentage" if in_percent else "money"
    log.notices.append(f"Each price is {plain(full)} less {column.name}, taken as {unit}.")
    return significant(full - off, 11)


def _days(log: Log, column: Column | None) -> Floats:
    if column is None:
        return np.zeros(len(log))
    first = abs(amount_in(column.cells[0], ".")[0])
    if not (first < 10_000 or first > 1e9):
        with suppress(InputError):  # which rows share a day is still plain, and matters most
            return log.dates(column, may_guess=True)[0]
    elif np.isfinite(numbers := log.numbers(column)).all():  # a count of days, or Unix time
        return numbers // (86_400_000 if first > 1e12 else 86_400 if first > 1e9 else 1)
    days: dict[str, int] = {}
    order = [days.setdefault(text, len(days)) for text in without_times(column.cells)]
    return np.array(order, float)[column.codes]


def _costs(log: Log, prices: Floats) -> Floats:
    if (cost := log.number_for("unit_cost")) is not None:
        return np.full(len(log), cost)
    text = log.options.unit_cost
    column = log.find("unit_cost") if text else next(iter(log.candidates("unit_cost")), None)
    if column is None:
        return np.full(len(log), np.nan)
    costs = log.numbers(column)
    wrong = column.filled & ~(costs >= 0)
    log.refuse(column, wrong, "which is not a cost", "Mend it, or give --unit-cost.")
    # A column that is only called "cost" may be a row's total, or money spent on advertising.
    varied = len(column.cells) > max(3, len(log) / 2) or (costs > prices).mean() > 0.5
    if not text and varied and names.words(column.name) in ("cost", "cogs"):
        log.notices.append(
            f"{column.name} is not used: it does not look like the cost of one sale."
        )
        return np.full(len(log), np.nan)
    log.notices.append(f"The cost of a sale is the latest in {column.name}.")
    return costs


def _ends_with_totals(visitors: Floats, sales: Floats) -> bool:
    return len(sales) > 2 and all(0 < part[-1] == part[:-1].sum() for part in (visitors, sales))


def _visitors(log: Log, sold: Sold) -> tuple[Floats | None, str]:
    text = log.options.visitors
    if (number := log.number_for("visitors")) is not None:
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
                f"{typed('visitors', column.name)}.",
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
        lines.append(f"If each row is one customer, add {typed('sold', name + '>0')}.")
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
