"""The airfare study, as the shared screens and reports see it."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import AirfareScenario
from engine.airfare.schema import MAX_CAPACITY
from engine.airfare.study.summary import AirfareSummary
from engine.formatting import count, decimals_for
from tui.airfare import inspector, results
from tui.airfare.conclusion import conclusion
from tui.airfare.flight import LAYERS
from tui.airfare.flight_map import walk_of
from tui.airfare.game import AirfareGame
from tui.airfare.guides import GLOSSARY, GUIDES
from tui.airfare.tables import TABLES
from tui.airfare.update import explanation_of
from tui.airfare.values import common_states
from tui.airfare.views import VIEWS
from tui.draw.text import Block
from tui.presentation import Extra, Presentation
from tui.reports.columns import Column, money_column, name_column, price_column
from tui.scene import Scene
from tui.source import Source

if TYPE_CHECKING:  # a printed report does not wait for Textual to be imported
    from tui.screens.forms import Field
    from tui.screens.page import Page
    from tui.screens.saving import Saveable

LONGEST_WALK = 12  # in steps' time


class AirfarePresentation(Presentation[AirfareScenario, AirfareRun, AirfareSummary]):
    views, guides, glossary = VIEWS, GUIDES, GLOSSARY
    tables = TABLES
    game = AirfareGame
    contender = "policy"
    speed = 2
    layers = LAYERS
    arrival_column = "booked"
    down_is_dearer = False

    def options(self, scenario: AirfareScenario) -> list[float]:
        return scenario.adjustments

    def run_length(self, scenario: AirfareScenario) -> str:
        return scenario.names.say(count(scenario.episodes, "flight"))

    def say(self, scenario: AirfareScenario, words: str) -> str:
        return scenario.names.say(words)

    def episode(self, run: AirfareRun, step: int, *, with_total: bool) -> str:
        total = f"{run.scenario.episodes:,}"
        out_of = f"/{total}" * with_total
        figures = f"{-(-step // run.stride):,}{out_of}".ljust(len(total + out_of) + 2)
        return f"{run.scenario.names.episode[:12]} {figures}"

    def first_focus(self, scenario: AirfareScenario) -> str:
        return next(iter(scenario.learners), scenario.contenders[0])

    def prepare(self, run: AirfareRun) -> None:
        for step in {0, *(edit.step + 1 for edit in run.edits[-1:])}:
            run.solution_at(step).solve()

    def subject_in_focus(self, scene: Scene[AirfareRun]) -> int:
        return inspector.state_in_focus(scene)

    def subjects(self, scenario: AirfareScenario) -> int:
        return scenario.segments * len(scenario.bands)

    def next_subject(self, scene: Scene[AirfareRun], view: str) -> int | None:
        if view == "flight" and (walk := walk_of(scene, explanation_of(scene))):
            return dict(pairwise([*walk, None])).get(scene.selected, walk[0])
        common = common_states(scene)
        # With nothing selected, the values view shows the first.
        now = (common[0] if view == "values" else -1) if scene.selected is None else scene.selected
        return next((number for number in common if number > now), None)

    def beats(self, scene: Scene[AirfareRun], view: str) -> int:
        walk = walk_of(scene, explanation_of(scene)) if view == "flight" else []
        return min(1 + len(walk), LONGEST_WALK)

    def inspect(self, scene: Scene[AirfareRun], subject: int, width: int) -> Block:
        return inspector.about_state(scene, subject, width)

    def settings_in_view(self, scene: Scene[AirfareRun]) -> "list[Field]":
        from tui.airfare.editing import fare_in_view

        return fare_in_view(scene)

    def extras(self, scenario: AirfareScenario) -> list[Extra]:
        chance = [round(0.12 / scenario.segments, 4)] * scenario.segments
        limit = min(scenario.capacity + -(-scenario.capacity // 12), MAX_CAPACITY)
        return [
            Extra(
                "cancellations",
                "Each booking may cancel as a segment begins, for a share of its fare back.",
                {"chance": chance, "refund": 0.8},
            ),
            Extra(
                "overbooking",
                "Sell more than there is room for, as some do not turn up; pay for any left out.",
                {"limit": limit, "show_up": 0.92, "denied_cost": round(3 * scenario.base_fare, 6)},
            ),
        ]

    def saveables(self, source: Source, scene: Scene[AirfareRun]) -> "list[Saveable]":
        from tui.airfare.editing import learned_policy

        return learned_policy(source, scene)

    def editor(
        self, source: Source, scene: Scene[AirfareRun], what_if: Callable[[str], object]
    ) -> "Page":
        from tui.airfare.editing import editor_for

        return editor_for(source, scene, what_if)

    def sections(self, summary: AirfareSummary, width: int, height: int, focus: str) -> Block:
        return results.sections(summary, width, height, focus)

    def conclusion(self, summary: AirfareSummary) -> list[str]:
        return conclusion(summary)

    def trace_columns(self, run: AirfareRun) -> list[Column]:
        scenario = run.scenario
        most = scenario.capacity * scenario.base_fare
        losses = ("cancelled", "showed", "denied") * ("cancelled" in run.tracks[run.names[0]])
        return [
            Column("flight", len(str(scenario.episodes))),
            name_column("policy", run.names),
            name_column("evaluator", scenario.evaluators),
            Column("state", len(f"P{scenario.segments}O{len(scenario.bands)}")),
            Column("booked", 5),
            price_column("fare", map(scenario.fare, scenario.adjustments)),
            Column("sold", 4),
            *(Column(key, 4) for key in losses),
            money_column("reward", most, decimals_for(most, 5)),
            Column("next_state", 0),
            *(money_column(key, most, decimals_for(most, 5)) for key in ("before", "target")),
            money_column("alpha", 1, 4),
            money_column("after", most, decimals_for(most, 5)),
        ]


PRESENTATION = AirfarePresentation()
