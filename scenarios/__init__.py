"""The bundled scenarios, in the order in which they are offered."""

BUNDLED = (
    "airfare",
    "bandit",
    "airfare-original",
    "clearance",
    "airfare-learning",
    "airfare-overbooking",
    "airfare-methods",
    "airfare-daily",
    "bandit-curve",
    "bandit-drift",
    "bandit-segments",
    "bandit-batches",
    "bandit-stock",
    "airfare-tour",
    "bandit-tour",
    "airfare-daily-tour",
)
