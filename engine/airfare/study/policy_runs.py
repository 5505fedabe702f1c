"""The fixed policies' and evaluators' part in some runs of a study."""

import numpy as np

from engine.airfare.market.environment import Streams
from engine.airfare.simulation import Phase, PolicySimulation
from engine.airfare.solution import Solution
from engine.airfare.study.results import PolicyResults, Results, pairings
from engine.airfare.study.runner import Runner
from engine.airfare.trace import policy_layout
from engine.experiment.study import curve_positions
from engine.storage.trace import Columns


def evaluate(runner: Runner, phases: dict[int, Phase]) -> Results:
    scenario, points = runner.scenario, len(curve_positions(runner.scenario.episodes))
    columns = runner.columns(policy_layout(scenario))
    baseline, *challengers = scenario.policies
    pairs = {pair for challenger in challengers for pair in pairings(baseline, challenger)}
    found = {
        name: PolicyResults.blank(scenario, len(phases), points, [c for b, c in pairs if b == name])
        for name in scenario.policies
    }
    for index, (run, phase) in enumerate(phases.items()):
        solution = runner.solution_of(run)
        _sell(runner, solution, phase, Streams.of(scenario.seed, run), columns, found, index)
        for base, challenger in pairs:
            for evaluator, learned in found[base].estimates.items():
                values = learned.values[index]
                test = solution.learned_test(base, challenger, evaluator, values, run)
                learned.tests[challenger][index] = test.ahead, test.behind, test.states
    return Results(found, {})


def _sell(
    runner: Runner,
    solution: Solution,
    phase: Phase,
    streams: Streams,
    columns: Columns,
    found: dict[str, PolicyResults],
    index: int,
) -> None:
    """One run of every policy, as entry `index` of what is `found`."""
    scenario = runner.scenario
    simulations = {n: PolicySimulation(phase, solution.bands, streams, columns) for n in found}
    for name, simulation in simulations.items():
        exact = solution.policies[name]
        for evaluation in simulation.evaluations.values():
            evaluation.v.accuracy.begin(exact.true_values, exact.visit_chances)
    curve_rows = curve_positions(scenario.episodes) * scenario.segments - 1
    for steps in runner.windows():
        points = slice(*np.searchsorted(curve_rows, [steps.start, steps.stop]))
        sampled, baseline = curve_rows[points] - steps.start, None
        for name, results in found.items():
            simulations[name].advance(phase, solution.policies[name].plan, steps, 0)
            rewards = columns["reward"][: len(steps)].reshape(-1, scenario.segments)
            revenues = np.einsum("ij->i", rewards)
            baseline = revenues if baseline is None else baseline
            results.revenues[index] += revenues.sum() / scenario.episodes
            results.gains[index] += (revenues - baseline).sum()
            results.squared_gains[index] += np.square(revenues - baseline).sum()
            for evaluator, learned in results.estimates.items():
                learned.total_curve[points] += columns[f"{evaluator}.flight_value"][sampled]
            runner.report(len(steps))
    for name, results in found.items():
        for evaluator, learned in results.estimates.items():
            v = simulations[name].evaluations[evaluator].v
            learned.values[index], learned.flight_values[index] = v.table(), v.flight_value[0]
            learned.rms_errors[index] = v.accuracy.total[0] / scenario.episodes
