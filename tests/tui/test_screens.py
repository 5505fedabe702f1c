"""The palette, forms, help, the inspector and the mouse."""

import threading
from pathlib import Path

import pytest

from engine.airfare.exact import dynamic_programming
from engine.experiment.run import Edit, Run
from engine.scenario import load
from tests.tui.driving import opened
from tui import catalogue
from tui.screens.live_keys import KEYS
from tui.studies import PACKAGES, presentation_of


async def test_the_palette_finds_actions_by_name_and_makes_changes():
    async with opened("bandit") as person:
        assert "step 10,000/" in await person.type(b":the end\r")
        await person.type(b"\x10alloc\r:focus on eps\rg50\r")
        assert (person.session.view, person.session.focus) == ("allocation", "epsilon-greedy")
        assert "must be a number from 0 to 1" in await person.type(b":epsilon=0.5e1\r")
        assert "Changed after step 50" in await person.type(b"\x7f\x7f\r")
        setting = "strategies.epsilon-greedy.epsilon=0.5"
        assert person.session.edits == (Edit(step=50, setting=setting),)
        offered = {command.action for command in person.app.screen.commands()}
        assert {key.action for key in KEYS} - offered == {
            "palette",
            "next_view(-1)",
            *(f"view({index})" for index in range(5, 9)),
        }


async def test_keys_typed_fast_each_reach_their_own_screen():
    above = sum(item.is_tour or item.study == "airfare" for item in catalogue.bundled())
    async with opened() as person:
        await person.type(b"j" * above + b"\r g12\rMq[b]q\x1b[D\x1b[Dx\r?q2g7\rm")
        assert [(m.step, m.caption) for m in person.session.marks] == [(12, "q[bx]q"), (7, "")]
        assert (person.session.source.name, person.session.view) == ("bandit", "race")


async def test_a_paste_is_text_in_a_form_and_nothing_elsewhere():
    async with opened("bandit") as person:
        await person.type(b"\x1b[200~lmq\r\x1b[201~M\x1b[200~[red]a\x1b[201~\r")
        assert [mark.caption for mark in person.session.marks] == ["[red]a"]


async def test_the_what_if_form_explains_the_settings_of_the_contender_in_focus():
    async with opened("airfare-learning", "episodes=30") as person:
        words = await person.press("e")
        assert f"is kept. {person.session.focus} · " in words
        assert "It can be" in words


async def test_users_text_is_never_markup():
    Path("[b]x.toml").write_text('study="bandit"\ntitle="[/]oops"\n[red]')
    async with opened(size=(120, 40)) as person:
        assert "[b]x.toml" in await person.press("up")
        assert "Open [b]x.toml: [/]oops" in await person.type(b":oops")
        assert "[b]x.toml" in await person.press("enter")
        assert "[/]no" in await person.type(b"o[/]no\r")


@pytest.mark.parametrize("study", PACKAGES)
def test_every_view_has_a_guide_whose_terms_are_in_the_glossary(study):
    scenario = load(study)
    presentation = presentation_of(scenario)
    assert set(presentation.guides) == set(scenario.VIEWS)
    terms = {term for guide in presentation.guides.values() for term in guide.terms}
    assert terms == set(presentation.glossary)


async def test_help_explains_the_view_and_scrolls_to_the_last_key():
    async with opened("airfare") as person:
        assert person.session.presentation.guides["values"].question in await person.type(b"2?")
        assert "Ctrl+C Quit" in await person.press(*["pagedown"] * 6)


@pytest.mark.parametrize(
    ("name", "truth"), [("bandit", "13.26"), ("airfare", "212.7")], ids=["price", "state"]
)
async def test_the_inspector_shows_the_truth_unless_it_is_hidden(name, truth):
    async def looked_through(person):
        await person.press("i")
        seen = [await person.press("right") for _ in range(4)] + [await person.type(b"hhhh")]
        await person.press("escape")
        return [words[: words.index("Esc closes")] for words in seen]

    async with opened(name) as person:
        assert any(truth in words for words in await looked_through(person))
        await person.press("y", "p")
        assert not any(truth in words for words in await looked_through(person))


async def test_the_mouse_works_on_lists_tabs_the_timeline_and_the_footer():
    async with opened(size=(83, 24)) as person:
        await person.click("bandit-drift")
        await person.press("home")
        await person.click("Race")
        assert person.session.view == "race"
        await person.click_at(41, 22)
        assert person.session.cursor == person.session.run.steps // 2
        await person.click("commands")
        await person.click("Demand view")
        assert person.session.view == "demand"


async def test_nothing_is_simulated_or_solved_on_the_screens_thread(monkeypatch):
    threads = []

    def watched(real):
        return lambda *arguments: threads.append(threading.current_thread()) or real(*arguments)

    monkeypatch.setattr(Run, "advance", watched(Run.advance))
    monkeypatch.setattr(dynamic_programming, "revenue", watched(dynamic_programming.revenue))
    async with opened("airfare", "episodes=20") as person:
        await person.press("P", "plus", "enter", "y", "y", "enter", "right_square_bracket")
        assert person.session.run.length == 4
    assert threads
    assert threading.current_thread() not in threads
