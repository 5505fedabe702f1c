"""The bandit study, as the shared screens and reports see it."""

import numpy as np

from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.bandit.summary import BanditSummary
from engine.formatting import count, decimals_for
from tui.bandit import inspector, results
from tui.bandit.game import BanditGame
from tui.bandit.guides import GLOSSARY, GUIDES, WITH_STOCK
from tui.bandit.views import VIEWS
from tui.bandit.words import by_price
from tui.draw.text import Block
from tui.presentation import Extra, Presentation
from tui.reports.columns import Column, money_column, name_column, price_column
from tui.scene import Scene

NO_OFFER = 2.0 * 10**12  # above any price


class BanditPresentation(Presentation[BanditScenario, BanditRun, BanditSummary]):
    views, guides, glossary = VIEWS, GUIDES, GLOSSARY
    game = BanditGame
    contender = "strategy"
    speed = 10
    arrival_column = "segment"
    down_is_dearer = True

    def options(self, scenario: BanditScenario) -> list[float]:
        """Offering nothing is like a price that nobody would pay."""
        return scenario.prices + [NO_OFFER] * bool(scenario.stock)

    def subjects(self, scenario: BanditScenario) -> int:
        return len(scenario.prices)

    def say(self, scenario: BanditScenario, words: str) -> str:
        return WITH_STOCK.get(words, words) if scenario.stock else words

    def first_view(self, scenario: BanditScenario) -> str:
        return "allocation" if scenario.stock else super().first_view(scenario)

    def run_length(self, scenario: BanditScenario) -> str:
        return count(scenario.steps, "customer")

    def first_focus(self, scenario: BanditScenario) -> str:
        """One with beliefs, if there is any: they have the most to show in a short while."""
        strategies = scenario.strategies
        believers = (n for n, each in strategies.items() if each.LOG or each.SCORE == "draw")
        return next(believers, scenario.contenders[0])

    def prepare(self, run: BanditRun) -> None:
        run.benchmark(np.array(0))

    def subject_in_focus(self, scene: Scene[BanditRun]) -> int:
        return inspector.price_in_focus(scene)

    def next_subject(self, scene: Scene[BanditRun], view: str) -> int | None:
        cycle = [None, *by_price(scene), None]
        return cycle[cycle.index(scene.selected) + 1]

    def inspect(self, scene: Scene[BanditRun], subject: int, width: int) -> Block:
        return inspector.about_price(scene, subject % len(scene.run.scenario.prices), width)

    def extras(self, scenario: BanditScenario) -> list[Extra]:
        purpose = "What customers will pay rises and falls by the share swing, once a period."
        return [Extra("season", purpose, {"period": -(-scenario.steps // 4), "swing": 0.2})]

    def sections(self, summary: BanditSummary, width: int, height: int, focus: str) -> Block:
        return results.sections(summary, width, height, focus)

    def conclusion(self, summary: BanditSummary) -> list[str]:
        return results.conclusion(summary)

    def trace_columns(self, run: BanditRun) -> list[Column]:
        scenario, top = run.scenario, max(run.scenario.prices)
        totals = ("revenue", "regret", "expected_regret")
        offers = [p for name in run.names for when, s in run.forms(name) for p in when.offers_of(s)]
        return [
            name_column("strategy", run.names),
            *[name_column("segment", scenario.segments)] * bool(scenario.segments),
            price_column("price", (price for price in offers if price is not None)),
            Column("bought", 3, written=("no", "yes").__getitem__),
            money_column("reward", top, decimals_for(top)),
            *[money_column("stock", run.steps, 0)] * bool(scenario.stock),
            *(money_column(key, top * run.steps, decimals_for(top)) for key in totals),
            name_column("reason", ()),
        ]


PRESENTATION = BanditPresentation()
