"""An evaluator's update in words, and as an equation with its real numbers."""

import math

from engine.airfare.run import AirfareRun
from engine.airfare.scenario import MonteCarlo
from engine.formatting import amount, count, decimals_for, plain


def explain_update(run: AirfareRun, name: str, evaluator: str, step: int) -> tuple[str, str]:
    if not step:
        return "No flight yet. A state's value is the revenue still to come from it.", ""
    sale, scenario = run.sale(name, step), run.scenario
    decimals = decimals_for(scenario.capacity * scenario.base_fare, 5)
    sold = (
        f"Sold {count(sale.sold, 'seat')} at {plain(sale.fare)}: {amount(sale.reward, decimals)}."
    )
    earlier = run.values(name, evaluator, step - 1)
    first, subject = step - sale.segment, "That, with the value of the next state, is"
    if isinstance(scenario.evaluators[evaluator], MonteCarlo):
        if sale.next_state:
            earned = amount(run.tracks[name]["reward"][first - 1 : step].sum(), decimals)
            waits = "Monte Carlo learns nothing until the flight departs."
            return f"{sold} {waits}", f"This flight has earned {earned} so far."
        step, subject = first, "All its states now learn: the flight as a whole went"
    elif sale.next_state:
        subject = f"That, plus the value of {sale.next_state}, is"
    else:
        subject = "Nothing follows departure, so that is"
    update, learner = run.update(name, evaluator, step), run.sale(name, step)
    if update is None:
        return f"{sold} This evaluator never learns the last segment.", "No update."
    gap, state = amount(abs(update.error), decimals), learner.state
    if math.isnan(earlier[learner.segment, learner.band]):
        verdict = f"{sold} {state} had no value yet, so it gets its first."
    elif gap == amount(0, decimals):
        verdict = f"{sold} {subject} just as expected, so {state} stays."
    else:
        how, move = ("better", "rises") if update.error > 0 else ("worse", "falls")
        verdict = f"{sold} {subject} {gap} {how} than expected, so {state} {move}."
    terms = (update.before, learner.reward, update.future, update.after)
    before, reward, future, after = (amount(term, decimals) for term in terms)
    alpha, gamma = amount(update.alpha, decimals_for(update.alpha, 3)), plain(scenario.discount)
    change = f"{alpha} × ({reward} + {gamma} × {future} − {before})"
    return verdict, f"V({state}) ← {before} + {change} = {after}"
