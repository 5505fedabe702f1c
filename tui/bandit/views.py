"""The bandit study's views, by name."""

from tui.bandit.allocation import allocation
from tui.bandit.demand import demand
from tui.bandit.pulls import pulls
from tui.bandit.race import race

VIEWS = {"pulls": pulls, "race": race, "allocation": allocation, "demand": demand}
