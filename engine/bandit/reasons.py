"""Why a price was picked. Recordings store these numbers, so they never change."""

from enum import IntEnum


class Reason(IntEnum):
    HIGHEST_SCORE = 0
    NO_SALE_YET = 1
    EXPLORING = 2
    UNTRIED = 3
    FIXED = 4
