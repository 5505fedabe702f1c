"""What an airfare scenario file may say."""

import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, SerializeAsAny

from engine.airfare.checks import check_algorithms, check_market
from engine.airfare.evaluators import EVALUATORS, Evaluator
from engine.airfare.evaluators.monte_carlo import MonteCarlo
from engine.airfare.evaluators.td0 import Td0
from engine.airfare.learners import LEARNERS, Learner
from engine.airfare.learning.problem import Problem
from engine.airfare.names import Names
from engine.airfare.plugins.evaluator import PluginEvaluator
from engine.airfare.plugins.learner import PluginLearner
from engine.airfare.schema import (
    MAX_BANDS,
    ImprovementTest,
    MarketScenario,
    Policy,
)
from engine.airfare.uncertainty import Uncertainty
from engine.config.schema import entries, named
from engine.formatting import count

AnyEvaluator = Annotated[SerializeAsAny[Evaluator], EVALUATORS.by_kind(PluginEvaluator)]
AnyLearner = Annotated[SerializeAsAny[Learner], LEARNERS.by_kind(PluginLearner)]

MAX_EVALUATORS = 24
MAX_LEARNERS = 64

# What a what-if may change of the market.
MARKET_KEYS = ("demand", "cancellations", "overbooking")
MARKET_FACTS = ("step", "flight", "optimum")
POLICY_FACTS = (
    "state",
    "booked",
    "fare",
    "sold",
    "reward",
    "next_state",
    "revenue",
    "mean_revenue",
)
EVALUATOR_FACTS = ("before", "future", "target", "error", "alpha", "after", "flight_value")
STATE = re.compile(r"P([1-9][0-9]{0,3})O([1-9][0-9]{0,3})")


class AirfareScenario(MarketScenario):
    VIEWS: ClassVar = ("flight", "values", "compare", "race", "policy", "study", "seats")
    EDITABLE: ClassVar = ("policies", "evaluators", "learners", *MARKET_KEYS)
    KIND_KEYS: ClassVar = (
        "policies.*.kind",
        "evaluators.*.kind",
        "learners.*.kind",
        "demand.model",
    )
    ROSTERS: ClassVar = ("policies", "evaluators", "learners")
    EVALUATOR_ROSTER: ClassVar = "evaluators"

    evaluators: Annotated[dict[str, AnyEvaluator], named, entries(0, MAX_EVALUATORS)] = {}
    learners: Annotated[dict[str, AnyLearner], named, entries(0, MAX_LEARNERS)] = {}
    improvement_test: ImprovementTest = Field(default_factory=ImprovementTest)
    names: Names = Field(default_factory=Names)
    uncertainty: Uncertainty | None = None

    @property
    def possible_markets(self) -> int:
        return len(self.uncertainty.markets) if self.uncertainty else 0

    def _in_market(self, market: int) -> Self:
        assert self.uncertainty
        demand = self.uncertainty.applied(market, self)
        return self.model_copy(update={"demand": demand, "uncertainty": None})

    @property
    def contenders(self) -> list[str]:
        return [*self.policies, *self.learners]

    @property
    def scored_learners(self) -> list[str]:
        """Those that state a policy, whose revenue can be worked out exactly."""
        return [name for name, learner in self.learners.items() if learner.states_policy()]

    @property
    def unscored(self) -> list[str]:
        """The other learners. All that is known of them is what they earn."""
        return [name for name, learner in self.learners.items() if not learner.states_policy()]

    @property
    def evaluator_names(self) -> list[str]:
        return list(self.evaluators)

    def size_in_words(self) -> str:
        policies = count(len(self.policies), "policy", "policies")
        runs = f"{count(self.runs, 'run')} of {count(self.episodes, 'flight')}"
        return f"{policies}, {count(len(self.learners), 'learner')}, {runs}"

    def _rosters_to_write_out(self) -> set[str]:
        return {"evaluators"}  # the default policy must follow a change of fares or bands

    def needed_for(self, contenders: list[str], evaluators: list[str]) -> dict[str, list[str]]:
        """Every policy is kept: they cost little, and a learner may start from one."""
        return {"learners": contenders, "evaluators": (evaluators or self.evaluator_names)[:1]}

    def fixtures(self) -> dict[str, object]:
        return {
            "the booking limit": self.booking_limit,
            "the list of policies": list(self.policies),
            "the list of learners": list(self.learners),
            "the list of evaluators": self.evaluator_names,
            **{
                f"what {name} learns": rule.model_dump(include=set(rule.FIXED))
                for name, rule in self.evaluators.items()
            },
            **{
                f"the kind, bands or start of {name}": learner.model_dump(
                    include=set(learner.FIXED)
                )
                for name, learner in self.learners.items()
            },
        }

    def same_market(self, other: "AirfareScenario") -> bool:
        return all(getattr(self, key) == getattr(other, key) for key in MARKET_KEYS)

    def bands_of(self, name: str) -> list[int]:
        """The lowest seat count of each band that a policy or a learner tells apart."""
        if policy := self.policies.get(name):
            return self.counts_held if policy.kind else policy.bands or self.bands
        width = self.learners[name].seats_per_band
        if not isinstance(width, int):
            return self.bands
        # A full flight has a band to itself, since it has no seat to sell.
        return [*range(self.fewest_held, self.booking_limit, width), self.booking_limit]

    def problem_of(self, learner: str) -> Problem:
        return Problem.of(self, self.bands_of(learner))

    def learned_segments(self, evaluator: str) -> int:
        """How many segments, from the first, the evaluator learns values for."""
        return self.evaluators[evaluator].learned_segments(self.segments)

    def state_called(self, name: str) -> tuple[int, int] | None:
        found = STATE.fullmatch(name)
        if found and int(found[1]) <= self.segments and int(found[2]) <= len(self.bands):
            return int(found[1]) - 1, int(found[2]) - 1
        return None

    def fact_owners(self) -> dict[str, tuple[str, str]]:
        """What may stand before a fact's last dot, as (policy, source of the figure)."""
        sources = ["", "true", "fixed_point", *self.evaluators]
        return {
            f"{policy}.{source}" if source else policy: (policy, source)
            for policy in self.policies
            for source in sources
        } | {learner: (learner, "") for learner in self.learners}

    def knows_fact(self, name: str) -> bool:
        owner, _, fact = name.rpartition(".")
        if owner not in self.fact_owners():
            return name in MARKET_FACTS
        source = self.fact_owners()[owner][1]
        if not source:
            return fact in POLICY_FACTS
        learned = source in self.evaluators and fact in EVALUATOR_FACTS
        return learned or fact == "flight_value" or self.state_called(fact) is not None

    def fact_help(self) -> str:
        return (
            f"Use {', '.join(MARKET_FACTS)}; POLICY. or LEARNER. and {', '.join(POLICY_FACTS)}; "
            f"POLICY.EVALUATOR. and {', '.join(EVALUATOR_FACTS)} or a state such as P1O1; "
            "POLICY.true. or POLICY.fixed_point. and flight_value or a state."
        )

    def model_post_init(self, context: Any) -> None:
        """Fill in the defaults that depend on other keys."""
        fields, fewest = self.__dict__, self.fewest_booked
        if not self.bands:
            room = max(0, self.capacity - fewest)
            fields["bands"] = sorted({fewest + room * fifth // 5 for fifth in range(5)})
        if not self.policies:
            flat = [min(self.adjustments, key=abs)] * len(self.bands)
            fields["policies"] = {"flat": Policy.model_validate({"table": [flat] * self.segments})}
        if not self.evaluators:
            fields["evaluators"] = {"td": Td0(), "monte-carlo": MonteCarlo()}
        room = max(0, self.booking_limit - self.fewest_held)
        fields["learners"] = {
            name: self._with_defaults(learner, room) for name, learner in self.learners.items()
        }

    def _with_defaults(self, learner: Learner, room: int) -> Learner:
        narrowest = max(1, -(-room // (MAX_BANDS - 1)))
        width = max(narrowest, learner.default_width(room, self.segments))
        filled: dict[str, object] = {"seats_per_band": learner.seats_per_band or width}
        complete = learner.model_copy(update=filled | learner.defaults(self.policies))
        # They stay defaults, so that they follow a later change to the aircraft or the policies.
        complete.model_fields_set.intersection_update(learner.model_fields_set)
        return complete

    def check(self) -> None:
        check_market(self)
        if self.uncertainty and self.possible_markets:
            self.uncertainty.check(self)
        check_algorithms(self, self.evaluators, self.learners, self.bands_of)
