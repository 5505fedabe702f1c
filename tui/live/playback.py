"""The clock that moves a cursor through steps."""

import time

# Past the last, a frame spans thousands of steps and shows nothing more; End goes straight there.
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1_000, 3_000, 10_000, 50_000)
FLAT_OUT = SPEEDS[-1]


class Playback:
    def __init__(self, speed: float) -> None:
        self.speed = min(speed, FLAT_OUT)
        self.playing = False
        self._due, self._clock = 0.0, 0.0

    @property
    def is_animating(self) -> bool:
        """Whether a step lasts long enough to watch it unfold."""
        return self.playing and self.speed <= 5

    @property
    def through(self) -> float:
        """How much of the present step's time has passed."""
        return min(1.0, self._due) if self.is_animating else 1.0

    @property
    def label(self) -> str:
        return "flat out" if self.speed == FLAT_OUT else f"{self.speed:,g}/s"

    def play(self) -> None:
        self.playing, self._due, self._clock = True, 1.0, time.monotonic()

    def pause(self) -> None:
        self.playing = False

    def faster(self) -> None:
        self.speed = next((speed for speed in SPEEDS if speed > self.speed), FLAT_OUT)

    def slower(self) -> None:
        self.speed = next((s for s in reversed(SPEEDS) if s < self.speed), min(1, self.speed))

    def steps_due(self, beats: int) -> int:
        """Those since it was last asked. The present step lasts as long as `beats` usual ones."""
        now = time.monotonic()
        self._due += min(now - self._clock, 1.0) * self.speed * self.playing / beats
        self._clock = now
        steps, self._due = divmod(self._due, 1)
        return int(steps) * self.playing
