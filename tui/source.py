"""Where a scenario came from, so that results can say how to make them again."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engine.errors import printable
from scenarios import BUNDLED


class Source(NamedTuple):
    given: str  # a bundled name or a path
    settings: Sequence[str] = ()

    @property
    def name(self) -> str:
        return printable(Path(self.given).stem)

    @property
    def file(self) -> Path | None:
        return None if self.given in BUNDLED else Path(self.given)

    def columns(self, seed: int) -> dict[str, object]:
        settings = printable(shlex.join(self.settings))
        return {"scenario": printable(self.given), "settings": settings, "seed": seed}
