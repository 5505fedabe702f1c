"""The columns of an airfare trace: the market's, and those that each algorithm asks for."""

from collections.abc import Sequence

from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learning.problem import checkpoints
from engine.airfare.market.sales import Sales
from engine.airfare.scenario import AirfareScenario
from engine.storage.trace import Column, Columns, Layout


def policy_layout(scenario: AirfareScenario) -> Layout:
    layout = Sales.layout(scenario)
    for name, evaluator in scenario.evaluators.items():
        own = evaluator.columns(scenario.segments)
        own["flight_value"] = Column("<f8", may_be_missing=True)
        if evaluator.kind not in EVALUATORS:  # its values must replay without its code
            own["path"] = Column("<f8", (scenario.segments,), may_be_missing=True)
        layout |= {f"{name}.{key}": column for key, column in own.items()}
    return layout


def columns_of(evaluator: str, track: Columns) -> Columns:
    """An evaluator's columns of a policy's track, by its own names for them."""
    parts = ((key.rpartition("."), column) for key, column in track.items())
    return {key: column for (owner, _, key), column in parts if owner == evaluator}


def learner_layout(
    scenario: AirfareScenario, name: str, demand_edits: Sequence[int] = ()
) -> Layout:
    """For a run whose demand changes after the steps `demand_edits`."""
    judged = tuple(flight * scenario.segments for flight in checkpoints(scenario.episodes))
    own = scenario.learners[name].columns(scenario.problem_of(name), demand_edits)
    return Sales.layout(scenario) | own | {"revenue": Column("<f8", may_be_missing=True, at=judged)}
