"""Student's t, by Abramowitz and Stegun (1964), 26.7. Importing SciPy for it would delay a view."""

import math
from functools import lru_cache

Z = 1.959963984540054  # the normal's 97.5% point
# Past this many degrees of freedom, four terms in 1/ν are right to eleven digits.
MANY = 300


@lru_cache(1024)
def t_for_95(freedom: int) -> float:
    """The t with P(|T| ≤ t) = 0.95."""
    if freedom > MANY:
        terms = (
            (Z**3 + Z) / 4,
            (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
            (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
            (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
        )
        return Z + sum(term * float(freedom) ** -power for power, term in enumerate(terms, 1))
    low, high = Z, 13.0
    for _ in range(52):
        t = (low + high) / 2
        low, high = (t, high) if _within(t, freedom) < 0.95 else (low, t)
    return t


def _within(t: float, freedom: int) -> float:
    """P(|T| ≤ t), a finite series in the cosine of θ = arctan(t / √ν)."""
    angle, odd = math.atan(t / math.sqrt(freedom)), freedom % 2
    total, term = 0.0, math.sin(angle) * math.cos(angle) ** odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + total) if odd else total
