"""Cutting many prices down to a list that a scenario can offer."""

import numpy as np

from engine.arrays import Floats, Ints

MOST_LISTED = 40
LISTED_OF_MANY = 20


def price_list(tried: Floats) -> Floats:
    """All the distinct, rising prices, or some of them from the lowest to the highest."""
    if len(tried) <= MOST_LISTED:
        return tried
    return np.quantile(tried, np.linspace(0, 1, LISTED_OF_MANY), method="nearest")


def nearest(listed: Floats, prices: Floats) -> Ints:
    return np.searchsorted((listed[1:] + listed[:-1]) / 2, prices)
