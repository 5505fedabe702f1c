"""A learner's step in words: why it picked that fare, and what it learned."""

import math

import numpy as np

from engine.airfare.run import AirfareRun
from engine.airfare.schema import (
    ModelBased,
    MonteCarloControl,
    PolicyIteration,
    QLearning,
    Sarsa,
)
from engine.airfare.trace import Reason
from engine.formatting import amount, count, decimals_for, plain


def explain(run: AirfareRun, name: str, step: int) -> tuple[str, str]:
    """A sentence, and one line with the update in its real numbers or a planner's changes."""
    if not step:
        return "No flight has been sold yet.", ""
    account = _Account(run, name, step)
    match run.scenario.learners[name]:
        case QLearning() | Sarsa():
            return account.temporal_difference()
        case MonteCarloControl():
            return account.monte_carlo()
        case ModelBased():
            return account.model_based()
        case PolicyIteration():
            return account.policy_iteration()


class _Account:
    def __init__(self, run: AirfareRun, name: str, step: int) -> None:
        self._run, self._name, self._step = run, name, step
        self._track, self._sale = run.learners[name], run.sale(name, step)
        self._choice = run.choice(name, step)
        self._departs = self._sale.next_band is None
        self._decimals = decimals_for(run.scenario.capacity * run.scenario.base_fare, 5)
        self._fare = self._label(self._choice.action)

    def temporal_difference(self) -> tuple[str, str]:
        update, sold = self._track.update(self._step), f"Sold {self._sale.sold:,}"
        gap = self._money(abs(update.error))
        if self._choice.reason == Reason.UNTRIED:
            lesson = f"{sold}, which gives it a first value of {self._money(update.after)}."
        elif gap == self._money(0):
            lesson = f"{sold}: just as expected, so its value stays."
        elif update.error > 0:
            lesson = f"{sold}: {gap} better than expected, so its value rises."
        else:
            lesson = f"{sold}: {gap} worse than expected, so its value falls."
        return f"{self._reason()} {lesson}", self._equation(self._step)

    def monte_carlo(self) -> tuple[str, str]:
        sold = f"{self._reason()} Sold {self._sale.sold:,}."
        first = self._step - self._sale.segment
        if not self._departs:
            earned = self._money(
                self._run.tracks[self._name]["reward"][first - 1 : self._step].sum()
            )
            return (
                f"{sold} It learns only at departure.",
                f"This flight has earned {earned} so far.",
            )
        lesson = "Departed: each fare used now moves toward the revenue that followed it."
        return f"{sold} {lesson}", self._equation(first)

    def model_based(self) -> tuple[str, str]:
        sale, expected = self._sale, float(self._run.tracks[self._name]["expected"][self._step - 1])
        seats_left = self._run.scenario.capacity - sale.booked
        if not seats_left:
            lesson = "The flight is full, so it learns nothing of demand."
        elif sale.sold == seats_left:
            lesson = f"Sold out at {sale.sold:,}, so demand was that or more."
        else:
            lesson = f"Sold {sale.sold:,}, which goes into its estimate of demand."
        known = not math.isnan(expected)
        sentence = f"{self._reason() if known else f'Tried {self._fare}: no plan yet.'} {lesson}"
        if self._track.plans_after(self._step):
            return sentence, f"New plan: {self._changes()}"
        demand = f"≈ {amount(expected, 1)}" if known else "unknown"
        flight = self._track.next_plan(self._step)
        line = f"Demand at {self._fare} in P{sale.segment + 1} {demand}"
        return sentence, f"{line}; it plans again after flight {flight:,}."

    def policy_iteration(self) -> tuple[str, str]:
        values, action = np.nan_to_num(self._choice.values), self._choice.action
        best, held = int(values.argmax()), self._money(values[action])
        bands, band = self._track.bands, self._choice.band
        wide = bands.ends[band] - bands.lowest[band] > 1
        worth = f"{held} on average in this band" if wide else f"exactly {held}"
        sentence = f"Its policy says {self._fare}, worth {worth}."
        if self._money(values[best]) == held:
            sentence += " No fare is worth more here."
        else:
            gain = self._money(values[best] - values[action])
            sentence += f" But {self._label(best)} is worth {gain} more, so it can be improved."
        if self._departs:
            return sentence, f"Improvement: {self._changes()}"
        revenue = self._money(self._run.policy_revenue(self._name, self._step))
        return sentence, f"The policy earns {revenue} a flight; it is reviewed at departure."

    def _reason(self) -> str:
        choice = self._choice
        if choice.reason == Reason.UNTRIED:
            return f"Tried {self._fare}: it is untried in this state."
        if choice.reason == Reason.RANDOM:
            return f"Explored: drew {self._fare} at random."
        value = self._money(choice.values[choice.action])
        return f"Picked {self._fare}: its value, {value}, is the highest."

    def _equation(self, step: int) -> str:
        sale, update = self._run.sale(self._name, step), self._track.update(step)
        terms = (update.before, sale.reward, update.future, update.after)
        before, reward, future, after = map(self._money, terms)
        discount = self._run.scenario.discount
        if discount != 1:
            future = f"{plain(discount)} × {future}"
        cell = f"P{sale.segment + 1}, {plain(sale.adjustment, signed=True)}%"
        alpha = amount(update.alpha, decimals_for(update.alpha, 2))
        return f"Q({cell}) ← {before} + {alpha} × ({reward} + {future} − {before}) = {after}"

    def _changes(self) -> str:
        run, name, steps = self._run, self._name, (self._step - 1, self._step)
        old, new = (run.policy(name, step) for step in steps)
        changed = int((old.actions != new.actions).sum())
        solution = run.solution_at(self._step)
        after = self._money(solution.revenue_of(new))
        if not changed:
            return f"no fare changes; revenue stays {after}."
        before = self._money(solution.revenue_of(old))
        return f"new fares in {count(changed, 'state')}; revenue {before} → {after}."

    def _label(self, action: int) -> str:
        adjustment = self._run.scenario.adjustments[action]
        return f"{plain(adjustment, signed=True)}%" if adjustment else "the base fare"

    def _money(self, value: float) -> str:
        return amount(value, self._decimals)
