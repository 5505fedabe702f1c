"""Whether a log supports a new fare table, in words; and if not, what experiment would tell."""

import re
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.experiment.statistics import Interval
from engine.fit.bookings.advice import ENOUGH_FLIGHTS, Advisor
from engine.fit.reading.log import Log
from engine.formatting import amount, count, decimals_for, percent

_FEWEST_FLIGHTS = 2 * ENOUGH_FLIGHTS
_MISFIT = 0.01  # of revenue, allowed beyond the log's own interval
_NOT_WORTH_IT, _MOST_AT_RISK = 0.01, 0.005
_CLASS = re.compile(r"(?i)[^=!<>]*(class|fare.?(type|family|brand)|rate.?plan|room.?type)\s*=")
_EXPERIMENT = (
    "To find out, move a third of the fares one step up or down at random, afresh in each segment, "
    "on about 300 flights, and log every day's fare, also when nothing sells."
)


class Verdict(NamedTuple):
    words: str
    table: Ints | None = None
    gain: Interval | None = None


def judge(log: Log, advisor: Advisor, flights: int, logged: Interval, objection: str) -> Verdict:
    if objection := objection or _objection(log, advisor, flights, logged):
        return Verdict(f"No advice: {objection}")
    table, gain = advisor.advise()
    low, high = (amount(100 * end, 1, signed=True) + "%" for end in (gain.low, gain.high))
    if gain.low > -min(_MOST_AT_RISK, gain.mean):
        money = gain.mean * advisor.revenue_today
        return Verdict(
            f"The fare table {'should' if gain.low > 0 else 'would probably'} earn "
            f"{percent(gain.mean, 1)} more than today's fares (95% "
            f"interval {low} to {high}): about {amount(money, decimals_for(money, 2))} a flight.",
            table,
            gain,
        )
    found = f"the best table that the log supports would change revenue by {low} to {high}"
    if gain.high < _NOT_WORTH_IT:
        return Verdict(
            f"No advice: keep today's fares, since {found} (95% interval). Only fares that were "
            f"seldom tried could do better. {_EXPERIMENT}"
        )
    if len(advisor.imputations) > 1:
        found += ", partly because days without a row hide when fares changed"
    return Verdict(f"No advice: {found}, so it may not beat today's fares. {_EXPERIMENT}")


def _objection(log: Log, advisor: Advisor, flights: int, logged: Interval) -> str:
    """A reason not to trust any table, if there is one."""
    if any(map(_CLASS.match, log.options.where)) and not log.options.capacity:
        return (
            "this is one fare class, and the others take seats too. Give the seats that are kept "
            "for it with --capacity."
        )
    if flights < _FEWEST_FLIGHTS:
        return (
            f"the log has {count(flights, 'whole flight')}, and it takes {_FEWEST_FLIGHTS} to "
            f"compare two fares. {_EXPERIMENT}"
        )
    compared = advisor.supported.sum(axis=1) > 1
    if not compared.any():
        return (
            "nearly all flights had the same fare at the same time before departure, so the log "
            f"cannot tell the effect of the fare from that of the time. {_EXPERIMENT}"
        )
    customers = np.add.reduceat(advisor.demand.customers, advisor.layout.starts)
    ends = [row[tried][[0, -1]] for row, tried in zip(customers, advisor.supported, strict=True)]
    cheapest, dearest = np.sum(ends, axis=0)
    if dearest > cheapest:
        return (
            "demand rises with the fare in this log. That happens when fares were raised for "
            "demand that the log does not show, or when routes or seasons are mixed: compare like "
            f"with like by --where COLUMN=VALUE. {_EXPERIMENT}"
        )
    fitted = advisor.revenue_today
    if not logged.low * (1 - _MISFIT) < fitted < logged.high * (1 + _MISFIT):
        expected, earned = (amount(each, decimals_for(fitted)) for each in (fitted, logged.mean))
        return (
            f"the model does not reproduce the log. It has today's fares earning {expected} a "
            f"flight, where they earned {earned}. Check --capacity, and fit different routes or "
            f"seasons apart with --where. {_EXPERIMENT}"
        )
    return ""
