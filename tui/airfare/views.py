"""The airfare views, by name. Each answers one question with one large picture."""

from tui.airfare.compare import compare
from tui.airfare.flight import flight
from tui.airfare.policy import policy
from tui.airfare.race import race
from tui.airfare.seats import seats
from tui.airfare.values import values

VIEWS = {
    "flight": flight,
    "values": values,
    "compare": compare,
    "race": race,
    "policy": policy,
    "seats": seats,
}
