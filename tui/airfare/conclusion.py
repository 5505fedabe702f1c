"""What an airfare study found, in words."""

from collections.abc import Iterator

import numpy as np

from engine.airfare.study.results import Comparison
from engine.airfare.study.summary import AirfareSummary
from engine.experiment.statistics import Stats
from engine.experiment.verdict import RELIES
from engine.formatting import amount, count, listing, percent
from tui.airfare.compare import simulated, tally, verdict
from tui.airfare.words import Words
from tui.reports.verdict import findings as about_markets
from tui.reports.verdict import reliance

# A learned value this far from its exact target has not converged.
FAR = 0.05


def conclusion(summary: AirfareSummary) -> list[str]:
    """The main finding comes first."""
    solution, flights = summary.solution, summary.runs * summary.scenario.episodes
    words = Words(summary.scenario)
    if summary.scenario.possible_markets:
        return [*about_markets(summary, words.money), _about_fitted_optimum(summary, words)]
    findings = list(_about_learners(summary, words))
    for each in summary.comparisons():
        findings.append(verdict(solution, each.baseline, each.challenger))
        if not summary.scenario.learners:
            findings.append(simulated(words, each.challenger, each.simulated_difference, flights))
            findings += _about_tests(summary, each, words)
    if not summary.scenario.learners:
        findings += _about_convergence(summary, words)
    best = max(solution.policies, key=lambda name: solution.policies[name].revenue)
    optimum = solution.optimum.value
    gap = percent((optimum - solution.policies[best].revenue) / abs(optimum) if optimum else 0, 1)
    return [
        *findings,
        *_about_unscored(summary, words),
        *_about_overbooking(summary, best, words),
        words.say("The optimum, which sees the exact seat count, earns ")
        + f"{words.money(optimum)}; {best} falls {gap} short of it.",
    ]


def _about_fitted_optimum(summary: AirfareSummary, words: Words) -> str:
    share, revenue = summary.optimum_unsupported, words.money(summary.solution.optimum.value)
    caveat = f"It {reliance(share)}" if share > RELIES else "It is tuned to a guess."
    return f"By the fit alone, the optimum earns {revenue}. {caveat}"


def _about_unscored(summary: AirfareSummary, words: Words) -> Iterator[str]:
    for name in summary.scenario.unscored:
        earned = words.money(float(summary.revenues(name).mean())) + words.say(" a flight")
        yield f"{name} earned {earned} in simulation. It states no policy to score exactly."


def _about_overbooking(summary: AirfareSummary, name: str, words: Words) -> Iterator[str]:
    scenario, figures = summary.scenario, summary.performances[name].figures
    if scenario.booking_limit > scenario.capacity:
        limit = f"{scenario.booking_limit:,} bookings for {count(scenario.capacity, 'seat')}"
        left = f"{amount(figures.denied_boardings, 2)} customers a flight"
        yield (
            f"With up to {words.say(limit)}, {name} fills {percent(figures.load_factor, 1)} of "
            f"them, and leaves behind {words.say(left)} at a cost of "
            f"{words.money(figures.denied_costs)}."
        )


def _about_learners(summary: AirfareSummary, words: Words) -> Iterator[str]:
    scenario, solution = summary.scenario, summary.solution
    scored = scenario.scored_learners
    medians = {name: float(np.median(summary.learner(name).revenues)) for name in scored}
    if not medians:
        return
    best, optimum = max(medians, key=medians.__getitem__), solution.optimum.value
    yield (
        words.say(f"After {count(scenario.episodes, 'flight')}, ")
        + f"{best} has the best policy: it earns "
        f"{words.money(medians[best])} in the median run, "
        f"{percent(medians[best] / optimum if optimum else 1, 1)} of the optimum."
    )
    fixed = max(solution.policies, key=lambda name: solution.policies[name].revenue)
    behind = [name for name, median in medians.items() if median < solution.policies[fixed].revenue]
    if ahead := [name for name in medians if name not in behind]:
        yield f"At or above {fixed}, the best fixed policy: {listing(ahead)}."
    for name in behind:
        coarse = len(scenario.bands_of(name)) <= len(scenario.bands) < scenario.capacity
        coarse &= scenario.learners[name].kind != "plugin"  # which sees the exact count too
        cause = words.say(" Its wide bands hide how many seats are left.") * coarse
        yield f"{name} earns {words.money(medians[name])}, still below {fixed}.{cause}"


def _about_tests(summary: AirfareSummary, comparison: Comparison, words: Words) -> Iterator[str]:
    baseline, challenger = comparison.baseline, comparison.challenger
    exact, tests = comparison.exact_test, comparison.learned_tests
    silent = ", so it cannot name a winner" if exact.outcome == "mixed" else ""
    yield (
        f"By true values the state-by-state test finds {challenger} {exact.outcome} "
        f"({tally(exact)}){silent}."
    )
    for direct, swapped, itself in zip(tests[::3], tests[1::3], tests[2::3], strict=True):
        if itself.runs_better <= summary.runs / 2 or direct.runs_better <= summary.runs / 2:
            continue
        yield (
            f"By {direct.evaluator}'s values {challenger} is ahead in {direct.ahead} of "
            f"{direct.states} states. That proves nothing: with the policies swapped it is "
            f"{swapped.ahead} of {swapped.states}, and {baseline} against itself is "
            f"{itself.ahead} of {itself.states}. Values that are too low flatter any challenger."
        )
        learned = summary.scenario.learned_segments(direct.evaluator)
        if learned < summary.scenario.segments:
            partial = [
                summary.solution.policies[name].revenue_by_segment[:learned].sum()
                for name in (baseline, challenger)
            ]
            one, other = map(words.money, partial)
            yield (
                f"It also ignores the last segment, without which {baseline} earns {one} and "
                f"{challenger} {other}."
            )


def _about_convergence(summary: AirfareSummary, words: Words) -> Iterator[str]:
    name = summary.scenario.contenders[0]
    flights = words.say(count(summary.scenario.episodes, "flight"))
    policy = summary.solution.policies[name]
    for evaluator in summary.scenario.evaluators:
        target = policy.value_of_flight(summary.solution.target(name, evaluator))
        known = not np.isnan(target)
        target = target if known else policy.flight_value
        values = summary.estimates(name, evaluator).flight_values
        error = Stats.of(np.abs(values - target)).median
        true = words.money(target) == words.money(policy.flight_value)
        aim = (
            f"a true {words.money(target)}" if true else f"{words.money(target)}, where it settles"
        )
        found = f"{words.money(Stats.of(values).median)} against {aim}"
        if known and error > FAR * abs(target):
            yield f"{evaluator} has not converged after {flights}: it values {name} at {found}."
        elif target:
            off = f"the typical run is {percent(error / abs(target), 2)} off"
            yield f"After {flights}, {evaluator} values {name} at {found}; {off}."
