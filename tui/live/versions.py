"""The runs that a person's what-ifs make of one scenario, and which of them is on screen."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from engine.config.mending import nearest
from engine.config.schema import YOU, BaseScenario, WhatIf
from engine.experiment.run import Run
from engine.experiment.what_ifs import Revision, WhatIfs
from engine.recording import Recording
from engine.studies import new_revisions, new_run
from tui.live.draft import first_difference
from tui.live.feed import Feed
from tui.studies import presentation_of


class Versions:
    """Each is known by its what-ifs. One takes the screen only once it is ready to be drawn."""

    def __init__(self, recording: Recording, notify: Callable[[], object]) -> None:
        run, self._notify = recording.run, notify
        self.revisions = new_revisions(recording.origin or run.scenario)
        each_edit = (WhatIf(step=edit.step, settings=[edit.setting]) for edit in run.edits)
        self._opened: WhatIfs = tuple(recording.what_ifs or each_edit)
        self.own = self._opened  # the person's, which are saved
        self.borrowed: WhatIfs | None = None  # a mark's or a stop's, shown in their place
        self.shown = self._opened
        self.past: list[WhatIfs] = [self.own[:count] for count in range(len(self.own))]
        self.future: list[WhatIfs] = []
        self.touched = False  # whether the person has changed them since opening
        self._last_good = self._history()
        options = _options(run.scenario)
        chosen = run.column(YOU, run.CHOICE).tolist() if run.interactive else []
        # The person's prices or fares. Each scenario takes the nearest that it has.
        self.offers = list(recording.offers) or [options[choice] for choice in chosen]
        self._choices: dict[WhatIfs, list[int]] = {}
        self.feed = Feed(run, self.choices_in(self.own), notify)
        # A recording's steps cannot always be made again, so they are kept to return to.
        self._recorded = self.feed if run.recorded else None
        self._feeds = {self.own: self.feed}
        if run.recorded and run.length < run.steps:
            self._feeds[self.own] = self._new_feed(self.own, run.length)

    @property
    def wanted(self) -> WhatIfs:
        return self.own if self.borrowed is None else self.borrowed

    @property
    def revision(self) -> Revision[Any]:
        return self.revisions.of(self.wanted)

    @property
    def coming(self) -> Feed:
        """The one that is on screen, or is about to be."""
        return self._feeds[self.wanted]

    @property
    def settled(self) -> bool:
        return self.coming is self.feed

    @property
    def choices(self) -> list[int]:
        return self.choices_in(self.wanted)

    @property
    def earlier(self) -> Feed | None:
        """The one to compare with, if there are any what-ifs."""
        return self._feeds.get(self.revisions.before(self.shown)) if self.shown else None

    @property
    def busy(self) -> bool:
        return not self.settled or any(feed.busy for feed in self._followed())

    def to_save(self) -> tuple[Run[Any], WhatIfs]:
        """A run of the person's own scenario, and its what-ifs, which may lag behind theirs."""
        if self.own == self._opened and self._recorded and self.shown != self.own:
            return self._recorded.run.snapshot(), self.own
        same = self.revisions.of(self.shown).restarts == self.revisions.of(self.own).restarts
        if same and self.borrowed is None:
            return self.feed.run.snapshot(), self.shown
        return self._feeds[self.own].run.snapshot(), self.own

    def offers_differ(self) -> bool:
        """Whether a restart has cut the person's offers short, or moved them to other prices."""
        options = _options(self.revisions.of(self.own).scenario)
        return self.offers != [options[choice] for choice in self.choices_in(self.own)]

    def change(self, what_ifs: WhatIfs, cursor: int) -> None:
        """If it raises InputError, nothing has changed."""
        self._prepare(what_ifs, cursor)
        self.past.append(self.own)
        self.own, self.borrowed, self.future, self.touched = what_ifs, None, [], True

    def travel(self, direction: int, cursor: int) -> bool:
        """Undo or redo; False if there is nothing to."""
        source, sink = (self.future, self.past) if direction > 0 else (self.past, self.future)
        if not source:
            return False
        self._prepare(source[-1], cursor)
        sink.append(self.own)
        self.own, self.borrowed, self.touched = source.pop(), None, True
        return True

    def borrow(self, what_ifs: WhatIfs, cursor: int) -> None:
        self._prepare(what_ifs, cursor)
        self.borrowed = None if what_ifs == self.own else what_ifs

    def choose(self, offer: float, times: int) -> None:
        self.offers += [offer] * times
        for restarts in self._choices:
            self.choices_in(restarts)
        self.feed.meet_choices()

    def sync(self, cursor: int, focus: str) -> str:
        """Take up what the threads have done. Returns why a change failed, if one did."""
        for feed in self._followed():
            if feed.crash:
                raise feed.crash
        problem = ""
        if not self.settled and self.coming.ready:
            self._show(self.coming)
        elif not self.settled and self.coming.problem:
            problem = self._give_up()
        if self.settled:
            self._last_good = self._history()
        if self.shown:
            self._prepare(self.revisions.before(self.shown), cursor)
        self._drop_unused()
        for feed in self._followed():
            followed = focus * (feed is self.feed and focus in feed.run.names)
            feed.follow(min(cursor, feed.run.steps), followed)
        return problem

    def close(self) -> None:
        for feed in filter(None, [self.feed, self._recorded, *self._feeds.values()]):
            feed.stop()

    def _history(self) -> tuple[WhatIfs, WhatIfs | None, list[WhatIfs], list[WhatIfs]]:
        return self.own, self.borrowed, self.past[:], self.future[:]

    def _followed(self) -> list[Feed]:
        return list(filter(None, dict.fromkeys([self.feed, self.coming, self.earlier])))

    def _show(self, feed: Feed) -> None:
        old, self.feed, self.shown = self.feed, feed, self.wanted
        if old not in (self._recorded, *self._feeds.values()):
            old.stop()

    def _give_up(self) -> str:
        failed, problem = self.wanted, self.coming.problem
        if failed == self._opened and self._recorded:
            self._feeds[failed] = self._recorded  # it cannot go on, but can still be replayed
            return ""
        self.own, self.borrowed, self.past, self.future = self._last_good
        self._feeds[self.shown] = self.feed
        self._prepare(self.own, 0)
        return problem

    def _drop_unused(self) -> None:
        compared = (self.revisions.before(each) for each in (self.shown, self.wanted) if each)
        for what_ifs in self._feeds.keys() - {self.own, self.wanted, self.shown, *compared}:
            if (feed := self._feeds.pop(what_ifs)) not in (self.feed, self._recorded):
                feed.stop()

    def _prepare(self, what_ifs: WhatIfs, cursor: int) -> None:
        if what_ifs in self._feeds:
            return
        recorded = self._recorded if what_ifs == self._opened else None
        if recorded and recorded.run.length == recorded.run.steps:
            self._feeds[what_ifs] = recorded
        else:
            self._feeds[what_ifs] = self._new_feed(what_ifs, cursor)

    def _new_feed(self, what_ifs: WhatIfs, cursor: int) -> Feed:
        """As far as it shares its steps with the run on screen, it is checked against that."""
        revision, shown = self.revisions.of(what_ifs), self.feed.run.snapshot()
        choices, edits = self.choices_in(what_ifs), revision.edits
        if revision.restarts == self.revisions.of(self.shown).restarts:
            shared = min(cursor, first_difference(shown, edits))
            return Feed(shown.fork(edits), choices, self._notify, (shown, shared))
        run = new_run(revision.scenario, shown.number, edits, interactive=shown.interactive)
        return Feed(run, choices, self._notify)

    def choices_in(self, what_ifs: WhatIfs) -> list[int]:
        """Always the same list for a scenario, since its feeds watch it grow."""
        revision = self.revisions.of(what_ifs)
        choices = self._choices.setdefault(revision.restarts, [])
        if added := self.offers[len(choices) : revision.scenario.total_steps]:
            options = _options(revision.scenario)
            choices += list(map(cache(lambda offer: options.index(nearest(offer, options))), added))
        return choices


def _options(scenario: BaseScenario) -> Sequence[float]:
    return presentation_of(scenario).options(scenario)
