"""The bandit study, as shared code sees it."""

from dataclasses import replace

from engine.arrays import Floats
from engine.bandit import captions, format_1, mending
from engine.bandit.game import BanditRules
from engine.bandit.run import BanditRun
from engine.bandit.scenario import BanditScenario
from engine.bandit.strategies.plugin import STRATEGY_ROLE
from engine.bandit.strategy import STRATEGIES
from engine.bandit.study import BanditStudy
from engine.bandit.summary import BanditSummary
from engine.errors import InputError
from engine.experiment.definition import Definition, Measure

LEARNING_KEYS = frozenset({"strategies", "batch", "delay", "history"})


def _loss(name: str) -> Measure[BanditScenario, BanditSummary]:
    def sample(summary: BanditSummary, strategy: str) -> Floats:
        return summary.arrays(strategy)[name]

    return Measure(name, name.replace("_", " "), False, sample, LEARNING_KEYS)


def _able_to_react(scenario: BanditScenario) -> list[str]:
    if scenario.stock:
        raise InputError(
            "Reactivity cannot rank strategies that have a stock: the sooner one sells out, the "
            "better it would look. Measure expected_regret, regret or reward."
        )
    return scenario.contenders


def _reward(summary: BanditSummary, name: str) -> Floats:
    return summary.strategies[name].revenue / summary.scenario.steps


def _usual_measure(scenario: BanditScenario, keys: set[str]) -> str:
    """Regret cannot compare different markets: it is least where there is least to earn."""
    return "expected_regret" if keys <= {*LEARNING_KEYS, "seed", "runs"} else "reward"


BANDIT = Definition(
    scenario=BanditScenario,
    run=BanditRun,
    study=BanditStudy,
    measures=[
        *map(_loss, ("expected_regret", "regret")),
        replace(_loss("reactivity"), contenders=_able_to_react),
        Measure("reward", "reward a customer", True, _reward, LEARNING_KEYS | {"prices"}),
    ],
    usual_measure=_usual_measure,
    moments=captions.moments,
    fact=captions.fact,
    format_1_layout=format_1.layout,
    game=BanditRules(),
    mend=mending.mend,
    registries={"strategies": ("strategy", STRATEGIES)},
    plugin_roles=[STRATEGY_ROLE],
)
