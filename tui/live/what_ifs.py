"""Making a what-if from what a person typed or chose, and saying what it did."""

from collections.abc import Iterator

from engine.config.messages import spell, spell_key
from engine.config.overrides import parse_key
from engine.config.registry import Algorithm, Preset
from engine.config.schema import YOU, BaseScenario
from engine.errors import printable
from tui.live.session import Session


def members(scenario: BaseScenario, *names: str) -> Iterator[tuple[str, str, Algorithm]]:
    """The roster, name and settings of those of the names that are algorithms."""
    for name in names:
        for roster in scenario.ROSTERS:
            if isinstance(member := getattr(scenario, roster).get(name), Algorithm):
                yield roster, name, member


def preset_key(roster: str, name: str, preset: Preset) -> str:
    """A preset is typed as if it were a setting, such as evaluators.td.constant_step_size=0.5."""
    return spell_key(roster, name, preset.title.lower().replace(" ", "_"))


def what_if(session: Session, *typed: str) -> None:
    """Make the changes, and turn to whoever the first of them concerns."""
    scenario, step = session.scenario_now, session.goal
    settings = [each for setting in typed for each in _in_full(session, printable(setting))]
    session.what_if(settings)
    revision, now = session.versions.revision, session.scenario_now
    roster, name, *rest = *parse_key(settings[0])[0], ""
    if roster in scenario.ROSTERS and name in getattr(now, roster):
        if name not in now.contenders or roster == now.EVALUATOR_ROSTER:
            session.evaluator = name
        elif session.focus != YOU:
            session.focus = name
    since = session.versions.own[-1].step
    said = [f"Changed after step {since:,}{', since the run is over' * (since != step)}."]
    if revision.restarts == session.versions.own:
        back = "back at" if session.goal == step else "now at its end,"
        said = [f"Restarted on the same customers, {back} step {session.goal:,}.", *revision.notes]
        if now.seed != scenario.seed:
            said[0] = said[0].replace("the same", "other")
        if session.slides:
            said.append("The tour's stops keep the run that they were written for.")
    for _, _, member in members(now, name):
        for preset in member.presets():
            holds = all(getattr(member, key) == value for key, value in preset.settings.items())
            if preset.key and preset.key == rest[0] and not holds:
                said.append(f'It still decays; "{preset.title}" in e holds it.')
    session.notice = " ".join([*said, "| compares; u undoes."])


def _in_full(session: Session, setting: str) -> list[str]:
    """A short key, such as epsilon, is taken for one of the contender or evaluator in focus."""
    path, value = parse_key(setting)
    scenario = session.scenario_now
    short = len(path) == 1
    named = len(path) == 3 and path[0] in scenario.ROSTERS
    owners = (session.focus, session.evaluator) if short else path[1:2] * named
    for roster, name, member in members(scenario, *owners):
        key = spell_key(roster, name, path[-1])
        for preset in member.presets():
            if preset_key(roster, name, preset) == key:
                values = {each: spell(fixed) for each, fixed in preset.settings.items()}
                values |= {preset.key: value or spell(preset.value)} if preset.key else {}
                return [f"{spell_key(roster, name, each)}={values[each]}" for each in values]
        # A key that the scenario has too is the contender's only if that has a value for it.
        own = member.model_dump(exclude_none=path[-1] in type(scenario).model_fields)
        if short and path[-1] in own:
            return [f"{key}={value}"]
    return [setting]
