"""Why a price was picked. Recordings store these numbers, so they never change."""

from enum import IntEnum


class Reason(IntEnum):
    HIGHEST_SCORE = 0
    NO_SALE_YET = 1
    EXPLORING = 2
    UNTRIED = 3
    FIXED = 4
    DRAWN = 5  # the scores are chances
    TESTING = 6
    COMMITTED = 7
    OWN_RULE = 8  # a plugin named a price without scores


UNSCORED = (Reason.FIXED, Reason.NO_SALE_YET, Reason.OWN_RULE)
