"""The airfare study, as shared code sees it."""

import numpy as np

from engine.airfare import captions, format_1, mending
from engine.airfare.evaluators import EVALUATORS
from engine.airfare.game import AirfareRules
from engine.airfare.learners import LEARNERS
from engine.airfare.plugins.evaluator import EVALUATOR_ROLE
from engine.airfare.plugins.learner import LEARNER_ROLE
from engine.airfare.plugins.policy import POLICY_ROLE
from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import PluginPolicy
from engine.airfare.study.study import AirfareStudy
from engine.airfare.study.summary import AirfareSummary
from engine.arrays import Floats
from engine.experiment.definition import Definition, Measure

# What the airline or its learners choose. Revenue is never discounted, so γ is among them.
PRICING_KEYS = frozenset(
    {"policies", "learners", "adjustments", "bands", "episodes", "discount", "overbooking.limit"}
)


def _value_error(summary: AirfareSummary, name: str) -> Floats:
    evaluator = summary.scenario.evaluator_names[0]
    learned: Floats = np.nan_to_num(summary.estimates(name, evaluator).flight_values)
    exact = summary.exact_values(name)
    errors: Floats = 100 * np.abs(learned - exact) / np.where(exact, np.abs(exact), 1)
    return errors


def _rms_error(summary: AirfareSummary, name: str) -> Floats:
    return summary.estimates(name, summary.scenario.evaluator_names[0]).rms_errors


def _for_exact_revenue(scenario: AirfareScenario) -> AirfareScenario:
    """A fixed policy's needs no flights, unless it is a function, which is told their number."""
    if scenario.learners or any(isinstance(p, PluginPolicy) for p in scenario.policies.values()):
        return scenario
    return scenario.model_copy(update={"episodes": 1})


def _usual_measure(scenario: AirfareScenario, keys: set[str]) -> str:
    # These keys change what is learned of a fixed policy, but not what it earns.
    of_learning = keys <= {"episodes", "discount", "seed", "runs"} and not scenario.learners
    by_state = any(rule.MEASURED_BY_STATE for rule in scenario.evaluators.values())
    error = "rms_error" if by_state else "value_error"
    simulated = scenario.unscored and "policies" not in keys
    return error if "evaluators" in keys or of_learning else "earned" if simulated else "revenue"


AIRFARE = Definition(
    scenario=AirfareScenario,
    run=AirfareRun,
    study=AirfareStudy,
    measures=[
        Measure(
            "revenue",
            "expected revenue a flight",
            True,
            AirfareSummary.exact_revenues,
            PRICING_KEYS,
            contenders=lambda scenario: [*scenario.policies, *scenario.scored_learners],
            lightened=_for_exact_revenue,
        ),
        Measure(
            "earned", "simulated revenue a flight", True, AirfareSummary.revenues, PRICING_KEYS
        ),
        Measure(
            "value_error",
            "% error in the learned value of a flight",
            False,
            _value_error,
            ranks=frozenset({"evaluators", "episodes"}),
            contenders=lambda scenario: list(scenario.policies),
        ),
        Measure(
            "rms_error",
            "RMS error over states and flights",
            False,
            _rms_error,
            ranks=frozenset({"evaluators"}),
            contenders=lambda scenario: list(scenario.policies),
        ),
    ],
    usual_measure=_usual_measure,
    moments=captions.moments,
    fact=captions.fact,
    format_1_layout=format_1.layout,
    plugin_roles=[POLICY_ROLE, LEARNER_ROLE, EVALUATOR_ROLE],
    game=AirfareRules(),
    mend=mending.mend,
    registries={"evaluators": ("evaluator", EVALUATORS), "learners": ("learner", LEARNERS)},
)
