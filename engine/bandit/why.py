"""Why a strategy picked its price, in a sentence."""

import numpy as np

from engine.bandit import kinds
from engine.bandit.kinds import Strategy
from engine.bandit.reasons import Reason
from engine.bandit.run import BanditRun, Counts, Pull
from engine.config.schema import YOU
from engine.formatting import amount, decimals_for, percent, plain, told_apart

# What each kind's score is called, and the kind's rule in a few words.
_WORDS = {
    "greedy": ("mean", "always the best mean so far"),
    "epsilon-greedy": ("mean", "the best mean, but sometimes any price"),
    "ucb1": ("score", "the best mean plus a bonus for doubt"),
    "kl-ucb": ("bound", "the highest reward still plausible"),
    "thompson": ("draw", "the best draw from its beliefs"),
    "softmax": ("chance", "by lot, favouring good means"),
    "curve": ("score", "learns one demand curve from all prices"),
    "exp3": ("chance", "by lot, with weights that sales raise"),
    "explore-then-commit": ("result", "an A/B test, then its winner"),
    "fixed": ("score", "one price throughout"),
    "plugin": ("score", "your own rule"),
}


def score_name(strategy: Strategy) -> str:
    return _WORDS[strategy.kind][0]


def rule(strategy: Strategy) -> str:
    return _WORDS[strategy.kind][1]


def explain(run: BanditRun, name: str, step: int) -> str:
    pull, market = run.pull(name, step), run.market_at(step)
    earned = plain(market.margins[pull.arm], signed=True)
    outcome = f"The customer bought: {earned}." if pull.bought else "The customer left."
    return f"{_choice(run, name, step, pull)} {outcome}"


def _choice(run: BanditRun, name: str, step: int, pull: Pull) -> str:
    strategy, prices = run.strategy_at(name, step), run.scenario.prices
    price = plain(prices[pull.arm])
    match pull.reason:
        case Reason.FIXED:
            return f"You offered {price}." if name == YOU else f"Offered {price}, as always."
        case Reason.NO_SALE_YET:
            return f"Picked {price} at random: it knows of no price that has earned yet."
        case Reason.UNTRIED:
            return f"Picked {price}: it knows nothing of that price, so it tries it."
        case Reason.EXPLORING:
            best = plain(prices[int(pull.scores.argmax())])
            aside = f"leaving aside that {best} looks best"
            aside = "which happens to look best too" if best == price else aside
            return f"Explored: picked {price} at random, {aside}."
        case Reason.DRAWN:
            return f"Drew {price} by lot; its chance was {percent(pull.scores[pull.arm], 1)}."
        case Reason.TESTING:
            return f"Picked {price}: the test is on, and it is this price's turn."
        case Reason.COMMITTED:
            return f"Picked {price}: it won the test, and the choice is final."
        case Reason.OWN_RULE:
            return f"Picked {price} by its own rule."
    if len(prices) == 1:
        return f"Picked {price}, the only price."
    rival = max((arm for arm in range(len(prices)) if arm != pull.arm), key=pull.scores.__getitem__)
    own, theirs = told_apart(pull.scores[pull.arm], pull.scores[rival])
    verb = "tied with" if pull.scores[pull.arm] == pull.scores[rival] else "beat"
    known = run.known(name, step)
    if isinstance(strategy, kinds.Ucb1):
        mine = f"{_ucb_terms(strategy, known, pull)} = {own}"
    else:
        mine = f"its {score_name(strategy)}, {own},"
    verdict = f"Picked {price}: {mine} {verb} {plain(prices[rival])}'s {theirs}."
    hopeful = isinstance(strategy, kinds.Ucb1 | kinds.KlUcb | kinds.Thompson)
    if hopeful and np.nan_to_num(known.means).max() > known.means[pull.arm]:
        return f"{verdict} Its mean is not the best, but it is still in doubt."
    return verdict


def _ucb_terms(strategy: kinds.Ucb1, known: Counts, pull: Pull) -> str:
    means, score = np.nan_to_num(known.means), pull.scores[pull.arm]
    scaled = strategy.normalize and means.max() > 0
    mean, decimals = means[pull.arm] / (means.max() if scaled else 1), decimals_for(score)
    words = "scaled mean" if scaled else "mean"
    return f"{words} {amount(mean, decimals)} + bonus {amount(score - mean, decimals)}"
