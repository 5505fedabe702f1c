"""The bandit study, as the shared screens and reports see it."""

from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.bandit.summary import BanditSummary
from engine.formatting import count, decimals_for
from tui.bandit import inspector, results
from tui.bandit.game import BanditGame
from tui.bandit.guides import GLOSSARY, GUIDES
from tui.bandit.views import VIEWS
from tui.bandit.words import by_price
from tui.draw.text import Block
from tui.presentation import Presentation
from tui.reports.columns import Column, money_column, name_column, price_column
from tui.scene import Scene


class BanditPresentation(Presentation[BanditScenario, BanditRun, BanditSummary]):
    views, guides, glossary = VIEWS, GUIDES, GLOSSARY
    game = BanditGame
    contender = "strategy"
    speed = 10
    arrival_column = "segment"
    down_is_dearer = True

    def options(self, scenario: BanditScenario) -> list[float]:
        return scenario.prices

    def run_length(self, scenario: BanditScenario) -> str:
        return count(scenario.steps, "customer")

    def first_focus(self, scenario: BanditScenario) -> str:
        """One with beliefs, if there is any: they have the most to show in a short while."""
        strategies = scenario.strategies
        believers = (n for n, each in strategies.items() if each.LOG or each.SCORE == "draw")
        return next(believers, scenario.contenders[0])

    def prepare(self, run: BanditRun) -> None:
        run.market_at(0)

    def subject_in_focus(self, scene: Scene[BanditRun]) -> int:
        return inspector.price_in_focus(scene)

    def next_subject(self, scene: Scene[BanditRun], view: str) -> int | None:
        cycle = [None, *by_price(scene), None]
        return cycle[cycle.index(scene.selected) + 1]

    def inspect(self, scene: Scene[BanditRun], subject: int, width: int) -> Block:
        return inspector.about_price(scene, subject % len(scene.run.scenario.prices), width)

    def sections(self, summary: BanditSummary, width: int, height: int, focus: str) -> Block:
        return results.sections(summary, width, height, focus)

    def conclusion(self, summary: BanditSummary) -> list[str]:
        return results.conclusion(summary)

    def trace_columns(self, run: BanditRun) -> list[Column]:
        scenario, top = run.scenario, max(run.scenario.prices)
        totals = ("revenue", "regret", "expected_regret")
        return [
            name_column("strategy", run.names),
            *[name_column("segment", scenario.segments)] * bool(scenario.segments),
            price_column("price", scenario.prices),
            Column("bought", 3, written=("no", "yes").__getitem__),
            money_column("reward", top, decimals_for(top)),
            *(money_column(key, top * run.steps, decimals_for(top)) for key in totals),
            name_column("reason", ()),
        ]


PRESENTATION = BanditPresentation()
