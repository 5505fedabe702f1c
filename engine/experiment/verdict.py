"""Who does best when the market is only a guess, and whether the log can tell."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine.experiment.definition import Measure
from engine.experiment.statistics import Interval, market_means, shares_led
from engine.experiment.study import Summary

# A contender that takes more of its sales at unsupported fares is not named the winner.
RELIES = 0.05
NOTE = "Exact, true and optimal figures outside this table are of the fitted demand, a guess."


class Standing(NamedTuple):
    figure: Interval
    behind_leader: Interval  # paired by run
    leads: float  # the share of the possible markets in which it does best
    unsupported: float  # the share of its sales at fares that the log does not support


@dataclass(frozen=True)
class Verdict:
    measure: Measure[Any, Any]
    markets: int  # those that the runs have met
    standings: dict[str, Standing]  # the best on average first

    @classmethod
    def of(cls, summary: Summary[Any], measure: Measure[Any, Any]) -> Self:
        markets, sign = summary.scenario.possible_markets, 1 if measure.more_is_better else -1
        samples = {name: measure.sample(summary, name) for name in summary.scenario.contenders}
        merits = {name: sign * market_means(each, markets) for name, each in samples.items()}
        order = sorted(merits, key=lambda name: -merits[name].mean())
        leads = shares_led(np.array([merits[name] for name in order]))
        standings = {
            name: Standing(
                summary.interval(samples[name]),
                summary.interval(sign * (samples[order[0]] - samples[name]))
                if name != order[0]
                else Interval(0.0, 0.0, 0.0),
                float(share),
                summary.unsupported_share(name),
            )
            for name, share in zip(order, leads, strict=True)
        }
        return cls(measure, min(markets, summary.runs), standings)

    @property
    def leader(self) -> str:
        return next(iter(self.standings))

    @property
    def beaten(self) -> list[str]:
        """Those that are clearly behind the leader."""
        return [name for name, each in self.standings.items() if each.behind_leader.low > 0]

    @property
    def winner(self) -> str | None:
        clear = 0 < len(self.beaten) == len(self.standings) - 1
        return self.leader if clear and self.standings[self.leader].unsupported <= RELIES else None

    def as_data(self) -> dict[str, object]:
        return {
            "markets": self.markets,
            "measure": self.measure.name,
            "leader": self.leader,
            "winner": self.winner,
            "standings": self.standings,
            "note": NOTE,
        }

    def columns(self, name: str) -> dict[str, object]:
        """For each of a contender's rows in a table."""
        _, behind, leads, unsupported = self.standings[name]
        ends = zip(("behind_leader", "behind_low", "behind_high"), behind, strict=True)
        shares = {"leads": leads, "unsupported": unsupported}
        return {"demand": "fitted", "winner": name == self.winner, **shares, **dict(ends)}
