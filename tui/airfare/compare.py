"""Which policy earns more: the verdict, and the state-by-state test beside it."""

import math

import numpy as np

from engine.airfare.improvement import Advantages
from engine.airfare.solution import Solution
from engine.experiment.statistics import Interval
from engine.formatting import amount, count, decimals_for, percent
from tui.airfare.cabin import AirfareScene
from tui.airfare.grids import advantage_grid, tally
from tui.draw.palette import BOLD, FAINT
from tui.draw.text import Block, Panel, Part, bold, faint, indented, line, panels, paragraph, table

TEST = (
    "In each state, the test takes the challenger's fare once and then follows the baseline. It "
    "proves a policy better only if no state disagrees, so the verdict rests on expected revenue."
)
BRIEFLY = (
    "The test takes the challenger's fare once in each state, then follows the baseline. If states "
    "disagree, it proves nothing."
)


def verdict(solution: Solution, baseline: str, challenger: str) -> str:
    revenues = {name: solution.policies[name].revenue for name in (baseline, challenger)}
    decimals = decimals_for(max(revenues.values()), 5)
    winner = solution.better(baseline, challenger)
    if winner is None:
        same = amount(revenues[baseline], decimals)
        return f"{baseline} and {challenger} tie: each earns exactly {same} a flight."
    loser = baseline if winner == challenger else challenger
    gap = revenues[winner] - revenues[loser]
    share = f" ({percent(gap / revenues[loser], 1)})" if revenues[loser] else ""
    decimals = max(decimals, decimals_for(gap, 2))
    return (
        f"{winner} earns {amount(gap, decimals)}{share} more a flight than {loser}: exactly "
        f"{amount(revenues[winner], decimals)} against {amount(revenues[loser], decimals)}."
    )


def simulated(challenger: str, gain: Interval, flights: int) -> str:
    if math.isnan(gain.low):
        return "Too few flights have departed to estimate the difference."
    decimals = decimals_for(max(abs(gain.low), abs(gain.high)), 3)
    mean, low, high = (amount(figure, decimals, signed=True) for figure in gain)
    return (
        f"On {count(flights, 'paired flight')}, {challenger} made {mean} a flight "
        f"(95% interval {low} to {high})."
    )


def comparison(scene: AirfareScene, width: int, height: int) -> Block:
    run, step, policies = scene.run, scene.step, list(scene.run.scenario.policies)
    if scene.hidden:
        return [line(" The truth is hidden: t reveals it.")]
    if len(policies) < 2:
        return [line(" There is one policy. P makes another to compare it with.")]
    baseline, solution = policies[0], run.solution_at(step)
    challenger = scene.focus if scene.focus in policies[1:] else policies[1]
    gains = run.flight_revenues(challenger, step) - run.flight_revenues(baseline, step)
    words = paragraph(verdict(solution, baseline, challenger), width - 4, BOLD)
    words += paragraph(simulated(challenger, Interval.of(gains), len(gains)), width - 4)
    block = panels(width, None, Panel("Verdict, by expected revenue", words))

    def learned(base: str, other: str) -> Advantages:
        values = run.values(base, scene.evaluator, step)
        return solution.learned_test(base, other, scene.evaluator, values, run.number)

    pairs = [(baseline, challenger), (challenger, baseline), (baseline, baseline)]
    tests = [(learned(*pair), solution.exact_test(*pair)) for pair in pairs]
    rows: list[list[Part]] = [
        [
            line(scene.label(other), faint(" vs "), scene.label(base)),
            *(_outcome(test, brief=width < 110) for test in both),
        ]
        for (base, other), both in zip(pairs, tests, strict=True)
    ]
    header = ["challenger vs baseline", f"by {scene.evaluator}'s values", "by exact values"]
    summary = indented(table(header, rows, left=3, gap=3), 2)
    room = max(6, min(run.stride + 3, height - len(block) - len(summary)))
    around = (
        max(step - 1, 0) % run.stride,
        int(np.argmax(solution.policies[baseline].visit_chances[0])),
    )
    sources = (f"by {scene.evaluator}", "exact")
    grids = [
        Panel(
            line(bold(f"Advantage of {challenger}"), faint(f" · {source}")),
            lambda w, h, test=test: advantage_grid(test, w, h, around),  # type: ignore[misc]
        )
        for source, test in zip(sources, tests[0], strict=True)
    ]
    block += panels(width, room, *grids) + summary
    notes = [indented(paragraph(words, width - 4, FAINT), 2) for words in (TEST, BRIEFLY)]
    return block + next((note for note in notes if len(block + note) <= height), [])


def _outcome(test: Advantages, *, brief: bool) -> str:
    if not test.states:
        return "no values yet"
    return f"{test.outcome}: " + (f"{test.ahead} of {test.states} ahead" if brief else tally(test))
