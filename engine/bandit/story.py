"""What there is to tell about a bandit run: its notable moments, and figures for captions."""

from collections.abc import Iterator

import numpy as np

from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE
from engine.bandit.run import BanditRun
from engine.experiment.moments import first_sale, lasting_changes, overtakes
from engine.experiment.run import Mark
from engine.formatting import MISSING, amount, decimals_for, percent, plain


def moments(run: BanditRun, name: str) -> list[Mark]:
    standings = {other: -run.column(other, "expected_regret") for other in run.names}
    return [
        *first_sale(run.column(name, "bought"), name),
        *_new_favourites(run, name),
        *overtakes(name, standings, "expected regret"),
        *_reactivity(run, name),
        *(
            Mark(step=change.step + 1, caption="Demand changes here. No strategy is told.")
            for change in run.scenario.changes
            if change.step < run.length
        ),
    ]


def _new_favourites(run: BanditRun, name: str) -> Iterator[Mark]:
    """The favourite is the price offered most so far."""
    arms = run.column(name, "arm")
    totals = np.bincount(arms)
    offered = np.empty(len(arms), np.int64)  # how often each step's price has been offered by then
    firsts = np.repeat(totals.cumsum() - totals, totals)
    offered[np.argsort(arms, kind="stable")] = np.arange(1, len(arms) + 1) - firsts
    records = np.flatnonzero(np.diff(np.maximum.accumulate(offered), prepend=0))
    for step, old, new in lasting_changes(records + 1, arms[records].astype(int), len(arms)):
        was, now = (plain(run.scenario.prices[arm]) for arm in (old, new))
        yield Mark(
            step=step, caption=f"A new favourite for {name}: {now} is now offered more than {was}."
        )


def _reactivity(run: BanditRun, name: str) -> Iterator[Mark]:
    steps = np.arange(1, run.length + 1)
    on_target = run.column(name, "revenue") >= REACTIVITY_SHARE * run.benchmark(steps)
    hits = steps[on_target & (steps > REACTIVITY_AFTER)]
    if len(hits) >= REACTIVITY_HITS:
        target = f"{percent(REACTIVITY_SHARE)} of what the best price earns"
        caption = f"Reactivity target reached: {name} is earning {target}."
        yield Mark(step=int(hits[REACTIVITY_HITS - 1]), caption=caption)


def fact(run: BanditRun, name: str, step: int) -> str:
    market = run.market_at(step)
    rewards = market.margins * market.chances_at(step)
    best, decimals = int(rewards.argmax()), decimals_for(rewards.max())
    strategy, _, figure = name.rpartition(".")
    if not strategy:
        return {
            "step": f"{step:,}",
            "best_price": plain(market.prices[best]),
            "best_reward": amount(rewards[best], decimals),
        }[figure]
    standing, counts = run.standing(strategy, step), run.counts(strategy, step)
    favourite, whole = int(counts.pulls.argmax()), max(0, decimals - 2)
    return {
        "price": plain(market.prices[run.pull(strategy, step).arm]) if step else MISSING,
        "favourite": plain(market.prices[favourite]) if step else MISSING,
        "favourite_share": percent(counts.shares[favourite]),
        "best_share": percent(counts.shares[best]),
        "best_pulls": amount(counts.pulls[best], 0),
        "best_sales": amount(counts.sales[best], 0),
        "best_mean": amount(counts.means[best], decimals),
        "revenue": amount(standing.revenue, whole),
        "regret": amount(standing.regret, whole),
        "expected_regret": amount(standing.expected_regret, whole),
    }[figure]
