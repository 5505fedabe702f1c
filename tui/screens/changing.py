"""The live view's keys for going off script: what-ifs, undoing them, and comparing."""

import re
from itertools import count

from engine.config.messages import spell, spell_key
from engine.config.plugins import PluginTable
from engine.config.schema import BEFORE, YOU
from engine.errors import InputError
from engine.studies import definition_of
from tui.live.what_ifs import members, what_if
from tui.screens.forms import Command, Field, Form, Menu
from tui.screens.settings import editable, presets, switches
from tui.screens.watching import Watching


class Changing(Watching):
    def changes(self) -> list[Command]:
        """For the palette."""
        commands = [*self._additions(), *self._removals(), *self._rivals()]
        for field in self._changeable():
            setting = f"{field.key}={field.value}"
            if field.offer:
                commands.append(Command(field.label, field.value[:24], _changing(setting)))
            else:
                commands.append(Command(f"Change {field.label}", field.value[:12], setting=setting))
        return commands

    async def action_edit(self) -> None:
        session = self.session
        session.versions.feed.expect_what_if()
        hint = "Any key of the scenario. With nothing after the equals sign, it is taken away."
        fields = [*self._changeable(), Field("Any other KEY=VALUE", "", hint)]

        def submit(values: list[str], chosen: int) -> None:
            changed = [at for at, field in enumerate(fields) if values[at] != field.value]
            changes = [
                # A whole setting may be typed in any row.
                new if not key or re.match(r"""[\w."' -]+=""", new) else f"{key}={new}"
                for at in changed or [chosen] * fields[chosen].offer
                for key, new in [(fields[at].key, values[at])]
            ]
            if changes:
                what_if(session, *changes)

        session.playback.pause()
        words = (
            f"A change holds after step {session.step_to_change:,}, or else restarts the run on "
            "the same customers and returns here. The earlier run is kept."
        )
        await self.app.push_screen(Form("What if", words, fields, submit))

    def action_change(self, setting: str) -> None:
        try:
            what_if(self.session, setting)
        except InputError as error:
            self.session.notice = str(error)

    async def action_add(self) -> None:
        self.session.versions.feed.expect_what_if()
        await self._offer("Add to the run", self._additions())

    async def action_remove(self) -> None:
        self.session.versions.feed.expect_what_if()
        await self._offer("Remove from the run", self._removals())

    def action_undo(self, direction: int) -> None:
        session, before = self.session, self.session.versions.own
        if direction < 0 and session.give_back():
            session.notice = "Back to your own what-ifs."
        elif not session.travel(direction):
            session.notice = f"There is no what-if to {'redo' if direction > 0 else 'undo'}."
        else:
            after = session.versions.own
            verb = "Put back" if len(after) > len(before) else "Took back"
            differing = (each for each in (*before, *after) if (each in before) != (each in after))
            said = ", ".join(setting for each in differing for setting in each.settings)
            session.notice = f"{verb} {said[:200] or 'the what-if'}. u undoes, and U redoes."

    def action_unedit(self) -> None:
        if self.session.versions.wanted:
            self.session.what_if([])
            self.session.notice = "Took back all the what-ifs. u puts them back."

    async def action_compare(self) -> None:
        if self.session.is_comparing:
            self.session.beside = ""
        else:
            await self._offer(f"Side by side with {self.session.focus}", self._rivals())

    def action_beside(self, name: str) -> None:
        self.session.beside = name

    async def _offer(self, heading: str, commands: list[Command]) -> None:
        self.session.playback.pause()
        await self.app.push_screen(Menu(heading, commands, self.perform))

    def _changeable(self) -> list[Field]:
        session = self.session
        whose = (session.scenario_now, session.focus, session.evaluator)
        fields, extras = editable(*whose), session.presentation.extras(session.scenario_now)
        owners = tuple(f"{name} · " for name in whose[1:])
        at = next((at for at, f in enumerate(fields) if not f.label.startswith(owners)), 0)
        fields[at:at] = [*presets(*whose), *switches(whose[0], extras)]
        if session.hidden:  # the rest describe the market
            fields = [field for field in fields if field.key.startswith(whose[0].ROSTERS)]
        settled = session.ready and session.versions.settled
        in_view = session.presentation.settings_in_view(session.scene({})) if settled else []
        return [*in_view, *fields]

    def _additions(self) -> list[Command]:
        scenario = self.session.scenario_now
        taken = {*scenario.contenders, *scenario.evaluator_names}
        commands = []
        for roster, (noun, registry) in definition_of(scenario).registries.items():
            for kind, rule in registry.items():
                if not issubclass(rule, PluginTable):
                    names = (f"{kind}-{number}" if number > 1 else kind for number in count(1))
                    key = spell_key(roster, next(name for name in names if name not in taken))
                    action = _changing(f"{key}.kind={spell(kind)}")
                    commands.append(Command(f"Add {rule.TITLE}", noun, action, hint=rule.IDEA))
        return commands

    def _removals(self) -> list[Command]:
        """The one in focus comes first."""
        scenario = self.session.scenario_now
        commands: list[Command] = []
        for roster in scenario.ROSTERS:
            for name in getattr(scenario, roster):
                rule = next((member for _, _, member in members(scenario, name)), None)
                title, idea = (rule.TITLE, rule.IDEA) if rule else ("", "")
                action = _changing(f"{spell_key(roster, name)}=")
                command = Command(f"Remove {name}", title, action, hint=idea)
                commands.insert(0 if name == self.session.focus else len(commands), command)
        return commands

    def _rivals(self) -> list[Command]:
        session, scenario = self.session, self.session.run.scenario
        rivals = {BEFORE: "the run before the what-if"} if session.versions.wanted else {}
        rivals |= {name: name for name in session.run.names if name != session.focus}
        if session.focus == YOU or not any(members(scenario, session.focus)):
            others = (name for name in scenario.evaluator_names if name != session.evaluator)
            rivals |= {name: f"{name}, in place of {session.evaluator}" for name in others}
        return [Command(f"Beside {words}", "", f"beside({n!r})") for n, words in rivals.items()]


def _changing(setting: str) -> str:
    return f"change({setting!r})"
