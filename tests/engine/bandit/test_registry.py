"""What holds for every registered strategy."""

import numpy as np
import pytest

from engine.bandit.decision import Reason
from engine.bandit.strategy import STRATEGIES, Forgetful
from engine.config.messages import spell
from engine.config.settings import settings_of
from engine.experiment.run import Edit
from engine.scenario import load
from engine.studies import new_run
from tests.helpers import BANDIT_KINDS, ROOT, only, run_of


def _default(setting):
    return "" if setting.default is None else f" {spell(setting.default)}"


@pytest.mark.parametrize("kind", STRATEGIES)
def test_the_manual_lists_it_with_its_settings(kind):
    strategy = STRATEGIES[kind]
    assert {s.key for s in settings_of(strategy)} == strategy.model_fields.keys() - {"kind"}
    words = [
        f"**`{s.key}`**" if s.required else f"`{s.key}`{_default(s)}"
        for s in settings_of(strategy)
        if s.key not in Forgetful.model_fields
    ]
    forgets = "Yes" if issubclass(strategy, Forgetful) else "No"
    row = f"| `{kind}` | {strategy.IDEA} | {forgets} | {', '.join(words)}".rstrip()
    assert f"\n{row}" in (ROOT / "docs" / "scenarios.md").read_text("utf-8")


def test_untried_prices_share_a_batch():
    market = [f"prices={list(range(10, 101, 10))}", 'demand={curve="linear", a=1, b=0.01}']
    run = run_of("bandit", only("kl-ucb"), *market, "batch=100", "steps=100")
    assert np.bincount(run.column("kl-ucb", "arm")).tolist() == [10] * 10

    run = run_of("bandit", only(*BANDIT_KINDS), *market, "batch=4", "steps=40")
    for kind in BANDIT_KINDS:
        arms, reasons = (run.column(kind, key).reshape(-1, 4) for key in ("arm", "reason"))
        for batch in np.flatnonzero(reasons[:, 0] == Reason.UNTRIED):
            untried = 10 - len(np.unique(arms[:batch]))
            assert len(set(arms[batch])) == min(4, untried), kind


def test_a_change_of_kind_keeps_the_sales_and_starts_other_state_afresh():
    edits = [
        Edit(step=step, setting=f'strategies.it={{kind="{kind}"}}')
        for step, kind in ((50, "exp3"), (100, "curve"))
    ]
    scenario = load("bandit", ['strategies={it={kind="kl-ucb"}}', "steps=150"])
    run = new_run(scenario, 0, edits).advance()
    assert run.pull("it", 51).scores == pytest.approx([0.2] * 5)
    assert run.belief("it", 100) is None
    assert run.belief("it", 101)[1, 0] == pytest.approx(0.6, abs=0.2)
