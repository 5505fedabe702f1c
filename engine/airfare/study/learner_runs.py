"""A learner's part in some runs of a study."""

from functools import partial

import numpy as np

from engine.airfare.exact.flow import convolve_compiled
from engine.airfare.market.environment import Streams
from engine.airfare.simulation import LearnerSimulation, Phase
from engine.airfare.study.results import LearnerResults, Results
from engine.airfare.study.runner import Runner
from engine.airfare.trace import learner_layout


def learn(runner: Runner, name: str, phases: dict[int, Phase]) -> Results:
    scenario, layout = runner.scenario, learner_layout(runner.scenario, name)
    columns, pause = runner.columns(layout), partial(runner.report, 0)
    earned, curves = np.zeros(len(phases)), np.zeros((len(phases), len(columns["revenue"])))
    unsupported, final = np.zeros(len(phases)), None
    for index, (run, phase) in enumerate(phases.items()):
        streams = Streams.of(scenario.seed, run)
        simulation = LearnerSimulation(
            scenario, name, streams, layout, columns, pause, convolve_compiled
        )
        sold = np.zeros((scenario.segments, len(scenario.adjustments)))
        for steps in runner.windows():
            simulation.advance(phase, steps, 0)
            if name in scenario.unscored:
                rows = np.arange(len(steps))
                at = (rows % scenario.segments, columns["action"][rows])
                np.add.at(sold, at, columns["sold"][rows])
            earned[index] += columns["reward"][: len(steps)].sum()
            runner.report(len(steps))
        curves[index] = columns["revenue"]
        if run == 0:
            final = simulation.policy(phase)
        if scenario.possible_markets and (policy := simulation.policy(phase)):
            plan = policy.plan(len(scenario.adjustments))
            unsupported[index] = runner.solution_of(run).unsupported_share(plan)
        elif scenario.possible_markets:
            unsupported[index] = runner.solution_of(run).unsupported_part(sold)
    found = LearnerResults(earned / scenario.episodes, curves, unsupported, final)
    return Results({}, {name: found})
