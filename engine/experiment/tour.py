"""A tour's stops as the marks that they show, and marks as a tour's stops."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from engine.config.messages import spell_key
from engine.config.schema import PLACEHOLDER, YOU, Look, NotAllowed, Stop, WhatIf
from engine.errors import InputError
from engine.experiment.run import Mark
from engine.experiment.what_ifs import Revisions, WhatIfs


class Slide(NamedTuple):
    """One screen of a tour. A stop with a question has two."""

    mark: Mark
    number: int  # of its stop, from 1
    asks: bool = False
    plays_on: bool = False


def slides_of(revisions: Revisions[Any]) -> list[Slide]:
    """Raises InputError for a stop that does not suit the scenario as its what-ifs leave it."""
    slides: list[Slide] = []
    what_ifs: WhatIfs = ()
    for index, stop in enumerate(revisions.origin.tour):
        try:
            if stop.undo > len(what_ifs):
                raise NotAllowed(f"must be at most {len(what_ifs)}, the what-ifs so far.", "undo")
            what_ifs = (*what_ifs[: len(what_ifs) - stop.undo], *stop.what_if)
            slides += _slides(revisions, stop, index + 1, what_ifs, slides[-1] if slides else None)
        except NotAllowed as fault:
            raise InputError(f"{spell_key('tour', index, *fault.path)} {fault}") from None
        except InputError as error:
            raise InputError(f"tour.{index}.what_if: {error}") from None
    return slides


def _slides(
    revisions: Revisions[Any], stop: Stop, number: int, what_ifs: WhatIfs, before: Slide | None
) -> Iterator[Slide]:
    revisions.of(what_ifs).scenario.check_stop(stop)
    last, played_to = (before.mark, before.plays_on) if before else (None, False)
    given = stop.model_dump(include=set(Look.model_fields) | {"caption", "figures"})
    for key in ("focus", "evaluator"):
        given[key] = given[key] or getattr(last, key, None)
    mark = Mark(step=stop.step, what_ifs=list(what_ifs), **given)
    if stop.question:
        # It is asked over the screen before, since this one shows the answer.
        over = last or mark.model_copy(update={"step": 0, "hidden": True, "what_ifs": []})
        if played_to:
            over = over.model_copy(update={"step": mark.step, "what_ifs": mark.what_ifs})
        if stop.figures:
            revisions.of(over.what_ifs).scenario.check_figures(stop.question, "question")
        asked = over.model_copy(update={"caption": stop.question, "figures": stop.figures})
        yield Slide(asked, number, asks=True)
    yield Slide(mark, number, plays_on=stop.play)


def stops_of(marks: Sequence[Mark], first_view: str) -> list[dict[str, Any]]:
    """As a scenario file has them."""
    stops = []
    earlier: list[WhatIf] = []
    for mark in marks:
        look = mark.model_dump(include=set(Look.model_fields), exclude_defaults=True)
        # Nobody plays in a tour.
        stop = {"step": mark.step, "view": first_view} | {k: v for k, v in look.items() if v != YOU}
        shared = sum(takewhile(bool, map(WhatIf.__eq__, earlier, mark.what_ifs)))
        if undone := len(earlier) - shared:
            stop["undo"] = undone
        if added := mark.what_ifs[shared:]:
            stop["what_if"] = [each.model_dump() for each in added]
        if not mark.figures and PLACEHOLDER.search(mark.caption):
            stop["figures"] = False
        stops.append(stop | {"caption": mark.caption})
        earlier = mark.what_ifs
    return stops
