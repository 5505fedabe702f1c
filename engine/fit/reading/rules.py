"""Which rows to use and which are sales: --where, --sold, and logs that mix products."""

import operator
import re
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.errors import InputError
from engine.fit.options import typed
from engine.fit.reading import names
from engine.fit.reading.cells import amount_in, day_in, folded, quoted
from engine.fit.reading.log import RULE, Log
from engine.fit.reading.sheet import Column, first_few
from engine.formatting import count

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_YES = ("yes", "y", "true", "t", "bought", "sold", "ja", "wahr", "oui", "vrai", "sí", "si")
_NO = ("no", "n", "false", "f", "nein", "falsch", "non", "faux")
_ANSWERS = dict.fromkeys((*_YES, "1"), 1.0) | dict.fromkeys((*_NO, "0"), 0.0)


def apply_where(log: Log) -> None:
    for text in log.options.where:
        if not (rule := RULE.fullmatch(text)):
            raise InputError(f"--where {text}: write COLUMN=VALUE, such as product=tea.")
        rows = _passing(log, log.named(rule[1], "--where"), rule[2], rule[3], "--where")
        if not rows.any():
            raise log.error(f"no row is left after --where {text}.")
        log.notices.append(f"--where {text} keeps {rows.sum():,} of {count(len(log), 'row')}.")
        log.keep(rows)


def chosen_columns(log: Log) -> list[str]:
    """The names of the columns whose values --where picked, and so pooled."""
    rules = filter(None, map(RULE.fullmatch, log.options.where))
    return [log.named(rule[1], "--where").name for rule in rules if rule[2] in ("=", "==")]


def mixed_products(log: Log) -> list[str]:
    """Lines of a message if the rows are about several products, unless --where chose them."""
    for column in log.columns.values():
        if names.is_product(column.name) and column.name not in chosen_columns(log):
            products = [label for label in log.labels(column)[0] if label]
            if len(products) > 1:
                one, every = (typed("where", f"{column.name}={v[:60]}") for v in (products[0], "*"))
                return [
                    f"several products are mixed: {column.name} has {len(products):,} values "
                    f"({first_few(products)}), and one demand curve would be wrong for each.",
                    f"Pick one with {one}, or pool them with {every}.",
                ]
    return []


class Sold(NamedTuple):
    column: Column
    counts: Floats  # [row]
    meaning: str
    is_guess: bool  # whether the column was found by its name alone
    is_yes_or_no: bool


def read_sold(log: Log) -> Sold | None:
    """--sold is a column, a rule about a column, or only the values that mean a sale."""
    text = log.options.sold
    if column := log.called(text) if text else log.recognised("sold"):
        worded = any(folded(cell).rstrip(".") in _YES + _NO for cell in column.cells)
        return Sold(column, _sales_in(log, column, worded), column.name, not text, worded)
    if not text:
        return None
    rule = RULE.fullmatch(text)
    name, sign, value = rule.groups() if rule else ("", "=", text)
    column = log.named(name, "--sold") if name else log.recognised("sold")
    if column is None and rule:
        raise log.missing(sold="sales")
    if column is None or not (rule or _among(log, column, value)[0].any()):
        column = log.named(text, "--sold")
    sales = _passing(log, column, sign, value, "--sold")
    return Sold(column, sales.astype(float), f"{column.name} {sign} {value}", False, True)


def yes_or_no(column: Column) -> Floats:
    """[row]: 1, 0, or NaN for any other answer."""
    answers = [_ANSWERS.get(folded(cell).rstrip("."), np.nan) for cell in column.cells]
    return np.array(answers)[column.codes]


def _sales_in(log: Log, column: Column, worded: bool) -> Floats:
    values = yes_or_no(column) if worded else log.numbers(column, counting=True)
    if any(folded(cell).endswith("%") for cell in column.cells):
        raise log.error(f"{column.name} is a rate. The fit needs counts of sales and of visitors.")
    unread = np.isnan(values)
    if not worded and not (unread.all() and any(map(folded, column.cells))):
        log.refuse(column, unread, "which is not a count of sales")
    elif unread.any():
        log.refuse(
            column,
            unread,
            "which is neither a count of sales nor yes or no",
            "Mend it, or say what counts as a sale with "
            f"{typed('sold', column.name + '=VALUE,VALUE')}. {_values(log, column)}",
        )
    return values if worded else log.counts(column, whole=False)


def _values(log: Log, column: Column) -> str:
    return f"Its values: {first_few([label or 'empty' for label in log.labels(column)[0]], 20)}."


def _passing(log: Log, column: Column, sign: str, value: str, option: str) -> Flags:
    if sign in _COMPARE:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return np.asarray(_COMPARE[sign](log.dates(column)[0], day_in(value, "ymd")))
        numbers, empty = log.numbers(column), ~column.filled
        log.refuse(column, np.isnan(numbers) & ~empty, "not a number")
        if empty.any():
            log.notices.append(
                f"{column.name} is empty in {count(int(empty.sum()), 'row')}, taken as not "
                f"{sign} {value}."
            )
        return np.asarray(_COMPARE[sign](numbers, log.typed_number(value, option)))
    rows, absent = _among(log, column, value)
    if absent:
        cause = f"{column.name} is never {' or '.join(map(quoted, absent))}."
        if sign != "!=" and not rows.any():
            raise log.error(f"{option}: {cause}", _values(log, column))
        log.notices.append(cause)
    return ~rows if sign == "!=" else rows


def _among(log: Log, column: Column, text: str) -> tuple[Flags, list[str]]:
    """The rows with one of the comma-separated values, and the values that no row has."""
    if text == "*":
        return np.ones(len(log), bool), []
    labels, codes = log.labels(column)
    code_of = {label.casefold(): [code] for code, label in enumerate(labels)}
    wanted, absent = np.zeros(len(labels), bool), []
    for value in [text] if folded(text) in code_of else text.split(","):
        found = code_of.get(folded(value), [])
        if not found and not np.isnan(number := amount_in(value, ".")[0]):  # 12.5 is also 12.50
            equal = np.isclose(log.numbers(column), number, rtol=1e-7 * (number % 1 > 0), atol=0)
            found = codes[equal].tolist()
        wanted[found] = True
        absent += [] if found else [value]
    return wanted[codes], absent
