"""What the live view offers for the policy or learner in focus: a fare, an editor, a file."""

from collections.abc import Callable

from engine.airfare.plans import as_policy, merged
from engine.airfare.run import AirfareRun
from engine.airfare.schema import state_name
from engine.config.messages import spell, spell_key
from engine.config.schema import YOU
from tui.airfare.editor import Editor
from tui.airfare.policy_files import learned_name, policy_saveable
from tui.airfare.words import Words
from tui.scene import Scene
from tui.screens.forms import Field
from tui.screens.saving import Saveable
from tui.source import Source


def fare_in_view(scene: Scene[AirfareRun]) -> list[Field]:
    run, name, step = scene.run, scene.focus, scene.step
    scenario = run.scenario_at(step + 1)
    if name not in scenario.policies or scenario.policies[name].kind:
        return []
    segment, band = 0, 0
    words, bands = Words(scenario), run.solution_at(step + 1).policies[name].plan.bands
    if step:
        sale = run.sale(name, step)
        segment, band = sale.segment, int(bands.of_seats[sale.booked])
    state, fare = state_name(segment, band), spell(scenario.policies[name].table[segment][band])
    hint = f"The change to the base fare in this state, in %. One of {spell(scenario.adjustments)}."
    key = spell_key("policies", name, "table", *state.replace("O", " O").split())
    title = f"{name} · {words.say('Fare')} at {words.state((segment, band), bands)}"
    return [Field(title, fare, hint, key)]


def learned_policy(source: Source, scene: Scene[AirfareRun]) -> list[Saveable]:
    scenario = scene.run.scenario_at(scene.step)
    if scene.focus not in scenario.learners:
        return []
    policy = scene.run.policy(scene.focus, scene.step).as_policy(scenario)
    return [policy_saveable(source, scenario, learned_name(scene.focus), policy)]


def editor_for(
    source: Source, scene: Scene[AirfareRun], what_if: Callable[[str], object]
) -> Editor:
    run, step = scene.run, scene.step
    scenario, solution = run.scenario_at(step + 1), run.solution_at(step + 1)
    name = scenario.contenders[0] if scene.focus == YOU else scene.focus
    if name in scenario.learners:
        policy = run.policy(name, step).as_policy(scenario)
        return Editor(source, solution, learned_name(name), policy)
    if scenario.policies[name].kind:  # it has no table of its own, so a copy is edited
        plan = solution.policies[name].plan
        copy = as_policy(merged(plan), scenario.adjustments)
        return Editor(source, solution, f"{name[:30]}-table", copy)

    def try_it(table: object) -> None:
        what_if(f"{spell_key('policies', name, 'table')}={spell(table)}")

    return Editor(source, solution, name, scenario.policies[name], try_it)
