"""What an environment needs of a study."""

from typing import Protocol

from engine.arrays import Array, Floats, Ints


class Markets(Protocol):
    """Copies of a market that move in step, each with the customers of its own run."""

    choices: int  # how many actions there are
    sizes: list[int]  # how many values each entry of an observation can take

    @property
    def finished(self) -> bool:
        """Whether the episode is over, or none has begun."""

    def seed(self, seed: int, first_run: int) -> None:
        """Start afresh: the first copy's next episode is the first of that run."""

    def begin(self) -> Ints:
        """Go on to the next episode, and give [copy, entry] of its first observation."""

    def step(self, actions: Ints) -> tuple[Ints, Floats, dict[str, Array]]:
        """The observations, the rewards in money, and what else happened, all in new arrays."""

    def describe(self, copy: int) -> str: ...
