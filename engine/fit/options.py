"""What a person can say about their log, as they type it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from engine.errors import InputError, suggestion

# The made-up logs in scenarios/logs, and the study that each is for.
SAMPLES = {"sample-offers": "bandit", "sample-bookings": "airfare"}


def _option(
    words: str, study: str | None = None, choices: tuple[str, ...] = (), default: object = None
) -> Any:
    return field(default=default, metadata={"help": words, "study": study, "choices": choices})


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def typed(option: str, value: str) -> str:
    """For a hint that can be pasted into a shell."""
    return f"{flag(option)} {shlex.quote(value)}"


@dataclass(frozen=True)
class Options:
    """Blank is the same as not given. Metadata: help, the only study it is for, its choices."""

    study: str | None = _option(
        "bandit (the default) for offers, airfare for bookings.", choices=("bandit", "airfare")
    )
    price: str | None = _option("The column of prices or fares.")
    sold: str | None = _option(
        "The column of sales, or what counts as one: answer=yes,maybe or 'units>0'."
    )
    visitors: str | None = _option(
        "The column that counts visitors, or one number for every row.", "bandit"
    )
    where: Sequence[str] = _option(
        "Use only these rows: COLUMN=VALUE, or with !=, <, <=, >, >=. Repeatable.", default=()
    )
    current: str | None = _option(
        "Today's price, for gains over it: a number or a column.", "bandit"
    )
    unit_cost: str | None = _option("What one sale costs you: a number or a column.", "bandit")
    date: str | None = _option("The column with the day of each offer.", "bandit")
    by: str | None = _option("Answer for each value of this column.", "bandit")
    list_price: str | None = _option("The full price, when --price is a discount off it.", "bandit")
    flight: str | None = _option("The column that names the flight, or several: A,B.", "airfare")
    period: str | None = _option(
        "A column of periods that count up, in place of --days.", "airfare"
    )
    days: str | None = _option("The column of days before departure.", "airfare")
    booking_date: str | None = _option("The column of booking dates.", "airfare")
    departure: str | None = _option("The column of departure dates.", "airfare")
    capacity: str | None = _option("Seats on the aircraft: a number or a column.", "airfare")
    booked: str | None = _option("The column with the running count of seats booked.", "airfare")
    seats_left: str | None = _option("The column with the running count of seats left.", "airfare")
    segments: str | None = _option(
        "How many segments, or the days in each, such as 20,20,10,10.", "airfare"
    )
    bands: str | None = _option("The lowest seat count of each band, such as 0,50,100.", "airfare")
    sheet: str | None = _option("The sheet of a workbook to read.")
    decimal: str | None = _option(
        "The decimal mark, where 1,234 could be either: point or comma.", choices=("point", "comma")
    )
    date_order: str | None = _option(
        "How to read a date such as 01/02/03: dmy, mdy or ymd.", choices=("dmy", "mdy", "ymd")
    )

    def checked(self, default_study: str) -> "Options":
        """The same options with blanks as None, choices in lower case, and a study."""
        given: dict[str, Any] = {"study": default_study}
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if option.name == "where":
                given["where"] = tuple(rule.strip() for rule in value or () if rule.strip())
            elif value := (value or "").strip():
                given[option.name] = value.lower() if choices else value
                if choices and value.lower() not in choices:
                    raise InputError(
                        f"{flag(option.name)} {value} must be one of {', '.join(choices)}."
                        + suggestion(value, choices)
                    )
                if (study := option.metadata["study"]) not in (None, given["study"]):
                    raise InputError(f"{flag(option.name)} goes only with --study {study}.")
        return Options(**given)
