"""What there is to tell about a bandit run: its notable moments, and figures for captions."""

from collections.abc import Iterator

import numpy as np

from engine.bandit.decision import Reason
from engine.bandit.market import REACTIVITY_AFTER, REACTIVITY_HITS, REACTIVITY_SHARE
from engine.bandit.run import BanditRun
from engine.experiment.moments import first_sale, lasting_changes, overtakes
from engine.experiment.run import Mark
from engine.formatting import MISSING, amount, count, decimals_for, percent, plain


def moments(run: BanditRun, name: str) -> list[Mark]:
    standings = {other: -run.column(other, "expected_regret") for other in run.names}
    return [
        *first_sale(run.column(name, "bought"), name),
        *_new_favourites(run, name),
        *overtakes(name, standings, "expected regret"),
        *(_selling_out if run.scenario.stock else _reactivity)(run, name),
        *(
            Mark(step=change.step + 1, caption="Demand changes here. No strategy is told.")
            for change in run.scenario.changes
            if change.step < run.length
        ),
    ]


def _new_favourites(run: BanditRun, name: str) -> Iterator[Mark]:
    """The favourite is the price offered most so far."""
    steps = np.flatnonzero(run.column(name, "arm") < len(run.scenario.prices)) + 1
    arms = run.column(name, "arm")[steps - 1]
    totals = np.bincount(arms)
    offered = np.empty(len(arms), np.int64)  # how often each step's price has been offered by then
    firsts = np.repeat(totals.cumsum() - totals, totals)
    offered[np.argsort(arms, kind="stable")] = np.arange(1, len(arms) + 1) - firsts
    records = np.flatnonzero(np.diff(np.maximum.accumulate(offered), prepend=0))
    for step, old, new in lasting_changes(steps[records], arms[records].astype(int), run.length):
        was, now = (plain(run.scenario.prices[arm]) for arm in (old, new))
        yield Mark(
            step=step, caption=f"A new favourite for {name}: {now} is now offered more than {was}."
        )


def _selling_out(run: BanditRun, name: str) -> Iterator[Mark]:
    closed = np.flatnonzero(run.column(name, "reason") == Reason.SOLD_OUT)
    if len(closed):
        to_come = count(run.scenario.steps - int(closed[0]), "customer")
        yield Mark(step=int(closed[0]), caption=f"{name} has sold out, with {to_come} to come.")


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
    price = run.pull(strategy, step).price if step else None
    return {
        "price": MISSING if price is None else plain(price),
        "favourite": plain(market.prices[favourite]) if counts.pulls.any() else MISSING,
        "favourite_share": percent(counts.shares[favourite]),
        "best_share": percent(counts.shares[best]),
        "best_pulls": amount(counts.pulls[best], 0),
        "best_sales": amount(counts.sales[best], 0),
        "best_mean": amount(counts.means[best], decimals),
        "revenue": amount(standing.revenue, whole),
        "regret": amount(standing.regret, whole),
        "expected_regret": amount(standing.expected_regret, whole),
    }[figure]
