"""The main screens as text. After a deliberate change, set UPDATE_SNAPSHOTS=1 and read the diff."""

import os
from pathlib import Path

import pytest

from tests.tui.driving import opened

SCREENS = {  # the scenario and its settings, the step, and the keys that each lead to a picture
    "home": ((), None, ["down", "question_mark"]),
    "airfare": (("airfare", "runs=8"), 402, [*"123456", "P"]),
    "bandit": (("bandit", "runs=32"), 1_204, [*"12345"]),
    "learning": (("airfare-learning", "episodes=300"), 802, ["down", "4"]),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=str)
@pytest.mark.parametrize("name", SCREENS)
async def test_screens(name, size):
    scenario, step, keys = SCREENS[name]
    pictures = []
    async with opened(*scenario, size=size) as person:
        if step:
            await person.go_to(step)
        for key in keys:
            await person.press(key)
            pictures.append(person.screen)
    text = f"\n{'=' * size[0]}\n".join(pictures) + "\n"
    path = Path(__file__).parent / "snapshots" / f"{name}-{size[0]}x{size[1]}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")
