"""Side by side, each view has half the screen."""

import re

import pytest

from tests.helpers import plain_text, run_of
from tui.draw.text import widest
from tui.scene import Scene
from tui.studies import presentation_of

SHORT = {
    "airfare": "episodes=9",
    "airfare-learning": "episodes=9",
    "bandit": "steps=40",
    "bandit-segments": "steps=40",
    "bandit-stock": "steps=40",
}


@pytest.mark.parametrize("name", SHORT)
@pytest.mark.parametrize("size", [(39, 19), (59, 35)], ids=str)
def test_no_heading_is_cut(name, size):
    run = run_of(name, SHORT[name])
    for view in presentation_of(run.scenario).views.values():
        for focus in run.names:
            block = view(Scene(run, 30, focus, "td"), *size)
            assert "…" not in plain_text(block[:1])
            assert not re.search("….*─|─.*…", plain_text(block))
            assert widest(block) <= size[0]
