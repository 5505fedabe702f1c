"""What a scenario calls its things, so that a shop sells units and a hotel sells rooms."""

import re
from typing import Annotated

from engine.config.schema import Table, text

Word = Annotated[str, text(1, 20)]
# Not within a name such as low-fare. An article is taken too, since it may have to change.
_AIRLINE_WORD = re.compile(
    r"(?<![\w-])(an? )?(empty seat|seat|flight|fare|booked|depart(?:ure|s|ed))(s?)(?![\w-])", re.I
)


class Names(Table):
    unit: Word = "seat"
    episode: Word = "flight"
    price: Word = "fare"
    booked: Word = "booked"
    deadline: Word = "departure"
    currency: Annotated[str, text(0, 4)] = ""

    def say(self, sentence: str) -> str:
        """A sentence written of an airline, in this scenario's words."""
        words = {"seat": self.unit, "flight": self.episode, "fare": self.price}
        words |= {"booked": self.booked, "departure": self.deadline}
        if self.unit != "seat":
            words["empty seat"] = f"unsold {self.unit}"
        if self.episode != "flight":
            words |= {"departs": "ends", "departed": "ended"}

        def renamed(found: re.Match[str]) -> str:
            article, old, many = found.groups()
            new = words.get(old.lower(), old.lower())
            if new == old.lower():
                return found[0]
            new = _plural(new) if many else new
            if article:
                new = ("an " if re.match(r"[aeio]|un(?!i)|hour", new) else "a ") + new
            return new[0].upper() + new[1:] if found[0][0].isupper() else new

        return _AIRLINE_WORD.sub(renamed, sentence)


def _plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search(r"(s|x|z|ch|sh)$", noun) else "s")
