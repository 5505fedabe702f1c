"""Each form of reasoning, as numbers on one scale and the words that label them."""

import math
from typing import NamedTuple

import numpy as np
from rich.segment import Segment

from engine.arrays import Floats
from engine.bandit.decision import Band, Beliefs, Bonuses, Chances, Coin, Reason, Reasoning, Scores
from engine.config.schema import YOU
from engine.formatting import amount, decimals_for, percent, told_apart
from tui.bandit.words import BanditScene, counts_shown, reward, true_rewards
from tui.draw.axes import Horizontal, round_numbers
from tui.draw.palette import PINK, STEEL, style
from tui.draw.text import Line, faint, line

MONEY = "earned a customer"
BONUS, SCORE_MARK = "▒", "▲"
BELIEF_REACH = 3  # standard deviations


class Figure(NamedTuple):
    """Arrays have an entry for each price, in the units of the scale."""

    title: str
    word: str  # what a score is called
    scores: Floats
    truth: Floats  # NaN where it is hidden, or has no place on this scale
    unit: str = MONEY
    key: Line = []
    bars: Floats | None = None  # from zero; a bonus goes on from there to the score
    spans: tuple[Floats, Floats] | None = None  # what is thought likely
    form: Beliefs | Bonuses | Band | Chances | Coin | None = None
    reach: float = 1  # of the scale, while there is nothing on it

    def scale(self) -> Horizontal:
        """Its ends are round, and ignore a draw's luck, so that they seldom move."""
        shown = self.spans or (self.scores, np.zeros(1))
        steady = self.scores if isinstance(self.form, Band) else np.empty(0)
        values = np.concatenate([*shown, steady, self.truth])
        values = values[np.abs(values) < 1e30]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
        high = high if low or high else self.reach
        step = next(round_numbers(max(high - low, 1e-6 * abs(high)) / 8))
        first = math.floor(low / step)
        return Horizontal(first * step, max(math.ceil(high / step), first + 1) * step)

    def rival(self, arm: int) -> int:
        """The best score but for this one."""
        others = np.nan_to_num(self.scores, nan=-np.inf)
        others[arm] = -np.inf
        return int(others.argmax())

    def decimals(self, arm: int) -> int:
        """As the sentence has them, when `arm` is picked."""
        if isinstance(self.form, Chances):
            return 1
        own, rival = self.scores[arm], self.scores[self.rival(arm)]
        if not np.isfinite(own):
            return 2
        return len(told_apart(own, rival)[0].partition(".")[2])

    def score(self, arm: int, decimals: int) -> str:
        return amount(self.scores[arm], decimals) + "%" * isinstance(self.form, Chances)

    def terms(self, arm: int, picked: int) -> str:
        """The sum that makes a score, if it is one."""
        if not isinstance(self.form, Bonuses) or not np.isfinite(self.scores[arm]):
            return ""
        decimals, terms = decimals_for(self.scores[picked]), (self.form.means, self.form.bonuses)
        return " + ".join(amount(term[arm], decimals) for term in terms)


def reasoning_of(scene: BanditScene) -> Reasoning | None:
    return scene.run.reasoning(scene.focus, scene.step) if scene.step else None


def figure_of(scene: BanditScene, reasoning: Reasoning | None) -> Figure:
    truth, means = true_rewards(scene), counts_shown(scene).means
    title, top = "What each price has earned so far", float(scene.run.markets[0].margins.max())
    so_far = Figure(title, "mean", means, truth, bars=means, reach=top)
    if reasoning is None or scene.focus == YOU:
        return so_far
    match form := reasoning.picture:
        case Beliefs():
            return _beliefs(form, truth)
        case Bonuses():
            if not form.scaled:
                return _bonuses(form, truth, MONEY)
            top_mean = float(np.nan_to_num(means).max())
            return _bonuses(form, truth / top_mean, f"× {reward(scene, top_mean)} (best mean)")
        case Band():
            key = line(_sign("▒", f"{percent(form.coverage)} likely"), _sign(SCORE_MARK, "score"))
            title, spans = "What its curve says each price earns", (form.low, form.high)
            if form.bid:
                title = f"Gain over keeping a unit ({reward(scene, form.bid)})"
                truth = true_rewards(scene, form.bid)
            return Figure(title, "score", form.scores, truth, MONEY, key, None, spans, form)
        case Chances():
            shares, title = 100 * form.chances, "Each price's chance of being drawn"
            return Figure(
                title, "chance", shares, truth * np.nan, "% chance", [], shares, None, form
            )
        case Coin():
            return so_far._replace(scores=form.means, bars=form.means, form=form)
        case Scores(scores) if np.isnan(scores).all():
            return so_far
        case Scores(scores) if np.allclose(scores, np.nan_to_num(means)):
            return so_far._replace(scores=scores, bars=scores)
        case Scores(scores) if reasoning.reason in (Reason.TESTING, Reason.COMMITTED):
            return Figure("What each price earned in its test", "mean", scores, truth, bars=scores)
        case Scores(scores):
            title = "Its score for each price"
            return Figure(title, "score", scores, truth * np.nan, "score", bars=scores)


def _beliefs(form: Beliefs, truth: Floats) -> Figure:
    chance = form.a / (form.a + form.b)
    reach = BELIEF_REACH * np.sqrt(chance * (1 - chance) / (form.a + form.b + 1))
    low, high = np.sort(form.margins * np.clip([chance - reach, chance + reach], 0, 1), axis=0)
    title, key = "What it believes each price earns", _sign(SCORE_MARK, "its draw")
    return Figure(title, "draw", form.draws, truth, MONEY, key, None, (low, high), form)


def _bonuses(form: Bonuses, truth: Floats, unit: str) -> Figure:
    key = line(_sign("█", "mean"), _sign(BONUS, "bonus", PINK))
    title = f"{'Scaled mean' if form.scaled else 'Mean'} plus a bonus for doubt"
    scores = form.means + form.bonuses
    return Figure(title, "score", scores, truth, unit, key, form.means, None, form)


def _sign(mark: str, meaning: str, colour: int = STEEL) -> Line:
    return line(Segment(mark, style(colour)), faint(f" {meaning}  "))
