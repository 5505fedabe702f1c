"""From a scenario and a person's what-ifs to the run that they ask for.

A what-if holds after its step where a run can take it in its stride. Any other restarts the run:
it holds from the first step, on the same customers, and the earlier what-ifs are carried over.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, Generic, NamedTuple

from engine.config.mending import Mending
from engine.config.messages import spell, spell_key
from engine.config.overrides import apply_settings, parse_key, without_key
from engine.config.reading import checked
from engine.config.schema import MAX_EDITS, WhatIf
from engine.errors import InputError
from engine.experiment.run import Edit, S, edited

WhatIfs = tuple[WhatIf, ...]  # in the order in which they were made


class Revision(NamedTuple, Generic[S]):
    edits: tuple[Edit, ...]  # in order of step
    phases: tuple[S, ...]  # the scenario at first, and after each edit
    restarts: WhatIfs = ()  # the what-ifs up to the last one that restarted the run
    notes: Sequence[str] = ()  # what else the last what-if had to change

    @property
    def scenario(self) -> S:
        return self.phases[0]

    def edits_by(self, step: int) -> int:
        """How many were made at or before this step."""
        return bisect_right(self.edits, step, key=lambda edit: edit.step)


class Revisions(Generic[S]):
    def __init__(self, origin: S, mend: Callable[[Mending[S]], None]) -> None:
        self.origin, self._mend = origin, mend
        self._known: dict[WhatIfs, Revision[S]] = {(): Revision((), (origin,))}

    def of(self, what_ifs: Sequence[WhatIf]) -> Revision[S]:
        if (key := tuple(what_ifs)) not in self._known:
            if sum(len(each.settings) for each in key) > MAX_EDITS:
                raise InputError(f"A run can have {MAX_EDITS} what-ifs.")
            earlier = self.of(key[:-1])
            try:
                self._known[key] = _in_mid_run(earlier, key[-1])
            except InputError:  # if the fault is in the value, restarting names it too
                self._known[key] = self._restarted(earlier, key[-1])._replace(restarts=key)
        return self._known[key]

    def before(self, what_ifs: WhatIfs) -> WhatIfs:
        """Those of the run to compare with: up to the last restart, or the one that it replaced."""
        restarts = self.of(what_ifs).restarts
        return what_ifs[:-1] if restarts == what_ifs else restarts

    def agree(self, one: WhatIfs, other: WhatIfs, step: int) -> bool:
        """Whether the two give the same run up to `step`, and the same one to compare it with."""
        first, second = self.of(one), self.of(other)
        edits = [each.edits[: each.edits_by(step - 1)] for each in (first, second)]
        compared = bool(first.restarts or edits[0])
        if first.restarts != second.restarts or edits[0] != edits[1]:
            return False
        return not compared or self.before(one) == self.before(other)

    def _restarted(self, earlier: Revision[S], what_if: WhatIf) -> Revision[S]:
        in_force = earlier.phases[earlier.edits_by(what_if.step)]
        wanted, notes = self._changed(in_force, what_if.settings)
        try:
            phases = [self._changed(earlier.scenario, what_if.settings)[0]]
        except InputError:  # it builds on an earlier what-if
            return Revision((), (wanted,), notes=[*notes, "Earlier what-ifs hold from the start."])
        edits: list[Edit] = []
        for edit, phase in zip(earlier.edits, earlier.phases[1:], strict=True):
            carried: list[Edit] = []
            with suppress(InputError):
                target = self._changed(phase, what_if.settings)[0]
                carried = _carried(edit, phases[-1], target)
            if not carried:
                notes.append(f"The what-if at step {edit.step:,} no longer applies.")
            for each in carried:
                phases.append(edited(phases[-1], each))
                edits.append(each)
        return Revision(tuple(edits), tuple(phases), notes=list(dict.fromkeys(notes)))

    def _changed(self, scenario: S, settings: Sequence[str]) -> tuple[S, list[str]]:
        """A tour is left out: it belongs to the scenario that it was written for."""
        data, values = scenario.as_data(), []
        for setting in settings:
            path, value = parse_key(setting)
            if path[0] in ("study", "tour"):
                raise InputError(f"For another {path[0]}, open another scenario.")
            if value.strip():
                values.append(setting)
                continue
            data = without_key(data, path)
            if path[0] in scenario.ROSTERS and _needs_one(scenario, path[0], data):
                raise InputError(f"A run needs at least one of its {path[0]}.")
        data = apply_settings(data, values, scenario.KIND_KEYS) | {"tour": []}
        self._mend(mending := Mending(scenario, data))
        return checked(type(scenario), data, "What if"), mending.notes


def _needs_one(scenario: S, roster: str, data: dict[str, Any]) -> bool:
    """An empty roster is either refused, or filled with the defaults."""
    if data.get(roster):
        return False
    with suppress(InputError):
        return bool(getattr(checked(type(scenario), data | {"tour": []}, ""), roster))
    return True


def _in_mid_run(earlier: Revision[S], what_if: WhatIf) -> Revision[S]:
    at = earlier.edits_by(what_if.step)
    added = (Edit(step=what_if.step, setting=setting) for setting in what_if.settings)
    later = (*added, *earlier.edits[at:])
    phases = accumulate(later, edited, initial=earlier.phases[at])
    return Revision(earlier.edits[:at] + later, (*earlier.phases[:at], *phases), earlier.restarts)


def _carried(edit: Edit, scenario: S, target: S) -> list[Edit]:
    """The edit itself, or else others in its place, that turn `scenario` into `target`."""
    old, new = scenario.as_data(), target.as_data()
    if edit.step >= scenario.total_steps or old == new:
        return []
    with suppress(InputError):
        if edited(scenario, edit).as_data() == new:
            return [edit]
    whole = (f"{spell_key(key)}={spell(new[key])}" for key in new if new[key] != old.get(key))
    edits = [checked(Edit, {"step": edit.step, "setting": each}, "What if") for each in whole]
    *_, reached = accumulate(edits, edited, initial=scenario)
    return edits if reached.as_data() == new else []
