"""What is relied on of Textual's private parts, and what the keyboard makes of bytes."""

import ast
import inspect
import random

import pytest
from textual import events
from textual.app import App

from tests.helpers import ROOT
from tests.tui.driving import opened
from tui.terminal.keyboard import Keyboard


def test_only_the_adapter_touches_textuals_private_parts():
    app = App()
    private = {name for name in [*dir(app), *dir(app.get_default_screen())] if name[0] == "_"}
    for path in set((ROOT / "tui").rglob("*.py")) - {ROOT / "tui/terminal/adapter.py"}:
        nodes = list(ast.walk(ast.parse(text := path.read_text("utf-8"))))
        names = {
            node.attr
            for node in nodes
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "os"
        }
        names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        assert not [name for name in modules if name.startswith("textual") and "._" in name], path
        touched = {name for name in names & private if not name.endswith("__")}
        assert not ("textual" in text and touched), (path, touched)


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("_display", ["self", "screen", "renderable"]),
        ("_check_bindings", ["self", "key", "priority"]),
        ("_handle_exception", ["self", "error"]),
    ],
)
def test_the_private_methods_are_as_the_adapter_expects(method, parameters):
    assert list(inspect.signature(getattr(App, method)).parameters) == parameters


async def test_a_crash_keeps_unsaved_work():
    async def crash():
        async with opened("bandit") as person:
            apps.append(person.app)
            await person.press("m")
            person.app.call_later(lambda: 1 / 0)
            await person.until(lambda: person.app.return_code)

    apps = []
    with pytest.raises(ZeroDivisionError):
        await crash()
    assert apps[0].parting_words == ["Unsaved work was kept. The home screen offers it."]


def read(*chunks):
    keyboard = Keyboard()
    found = [event for chunk in chunks for event in keyboard.feed(chunk)] + keyboard.give_up()
    names = {events.Key: lambda e: e.key, events.Paste: lambda e: f"paste {e.text}"}
    return [names.get(type(event), lambda e: type(e).__name__)(event) for event in found]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"a\x1b[A\x1bOP\x1b[[A\x1b[6~\x1b[Z", ["a", "up", "f1", "f1", "pagedown", "shift+tab"]),
        (b"\x1b\x1b\x1b[D\x1b", ["escape", "escape", "left", "escape"]),
        (b"\x1b[Pl", ["l"]),
        (b"\x1b[?62;4c\x1b[12;40R\x1b[99;99;99ql", ["l"]),
        (b"\x1b]11;rgb:0/0/0\x07\x1bP>|q\x1b\\l", ["l"]),
        (b"\x1b[M qq\x1bq\xff\xc3\xa9", ["é"]),
        (b"\x1b[200~q\x1b[Aq\x1b[201~l", ["paste q\x1b[Aq", "l"]),
        (b"\x1b[<0;3;4M\x1b[<0;0;0m\x1b[<65;1;1M", ["MouseDown", "MouseScrollDown"]),
        (b"\x1b[1;\x03", ["ctrl+c"]),
    ],
)
def test_only_keys_are_keys_however_the_bytes_arrive(sent, expected):
    assert read(sent) == expected
    assert read(*(bytes([byte]) for byte in sent)) == expected


def test_after_any_noise_and_a_pause_keys_work():
    rng, keyboard = random.Random(0), Keyboard()
    for _ in range(60):
        keyboard.feed(bytes(rng.choices(b"\x1b\x1b[[<;0129~MOP]q\xff\r", k=30)))
        keyboard.give_up()
        assert [event.key for event in keyboard.feed(b"l")] == ["l"]
