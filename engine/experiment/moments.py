"""Finding the steps worth stopping at, in ways that both studies share."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Array, Floats
from engine.experiment.run import Mark


def lasting_changes(steps: Array, holders: Array, length: int) -> Iterator[tuple[int, int, int]]:
    """(step, old holder, new holder) for each change of hands that is more than a flicker.

    `holders[i]` leads from `steps[i]` on. A lead counts if it lasts 20 steps and a tenth of the
    steps before it, so that a run of any length has a few dozen at most.
    """
    if not len(steps):
        return
    changed = np.flatnonzero(np.diff(holders, prepend=holders[0] + 1))
    steps, holders = steps[changed], holders[changed]
    lasted = np.diff(steps, append=length) >= np.maximum(20, steps // 10)
    steps, holders = steps[lasted], holders[lasted]
    for index in np.flatnonzero(np.diff(holders)) + 1:
        yield int(steps[index]), int(holders[index - 1]), int(holders[index])


def overtakes(name: str, standings: dict[str, Floats], measure: str) -> Iterator[Mark]:
    """Where `name` passes another or is passed; a higher standing is better."""
    own = standings[name]
    for other, theirs in standings.items():
        apart = np.flatnonzero(own != theirs)
        ahead = (own > theirs)[apart].astype(np.int8)
        for step, _, leads in lasting_changes(apart + 1, ahead, len(own)):
            winner, loser = (name, other) if leads else (other, name)
            yield Mark(step=step, caption=f"{winner} overtakes {loser} on {measure}.")


def first_sale(sold: Array, name: str) -> Iterator[Mark]:
    if sold.any():
        yield Mark(step=int(np.argmax(sold > 0)) + 1, caption=f"The first sale by {name}.")
