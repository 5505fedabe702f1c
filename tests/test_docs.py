"""The manual's examples, run as they are printed."""

import json
import re
import shlex
from pathlib import Path

import pytest

from engine.scenario import load
from tests.helpers import ROOT
from tui.cli import execute

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))


@pytest.mark.parametrize("page", ["commands.md", "your-code.md", "your-data.md"])
def test_commands(page):
    for file, source in zip(
        ("mine.py", "fares.py"), blocks("your-code.md", "python"), strict=False
    ):
        Path(file).write_text(source)
    commands = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    assert commands
    for command in commands:
        words, _, target = command.partition(" > ")
        with Path(target or "out.txt").open("w") as out, pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.stdout", out)
            assert execute(shlex.split(words)[1:]) == 0, command


@pytest.mark.parametrize("number", [2, 3, 4])  # the last one needs PyTorch
def test_a_script_prints_what_its_comments_say(number, capsys):
    script = blocks("your-code.md", "python")[number]
    exec(script, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^print.*  # (.*)", script)


def test_the_plugin_in_the_readme_is_scored_exactly(capsys):
    Path("mine.py").write_text(blocks("../README.md", "python")[0])
    assert execute(shlex.split("run airfare --plugin mine.py --set runs=2 --format json")) == 0
    policies = json.loads(capsys.readouterr().out)["policies"]
    assert policies["dear_when_ahead"]["revenue"] > policies["aggressive"]["revenue"]


def test_scenarios():
    studies = []
    for text in blocks("scenarios.md", "toml"):
        Path("example.toml").write_text(text)
        studies.append(load("example.toml").study)
    assert studies == ["bandit", "airfare", "bandit"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, section in re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8").lower()
        headings = re.findall(r"(?m)^#+ (.*)", text)
        assert section in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
