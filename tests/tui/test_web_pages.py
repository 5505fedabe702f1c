import pytest
from bs4 import BeautifulSoup

from tests.helpers import summary_of
from tui.reports import web
from tui.source import Source

MARKUP = "<img src=x onerror=alert(1)>é</svg>"
TAGS = "html head meta title style body main header h1 h2 p section figure footer"
SHAPES = "svg rect text path"


def parsed(text):
    page = BeautifulSoup(text, "html.parser")
    assert text.isascii()
    assert {tag.name for tag in page.find_all()} <= {*TAGS.split(), *SHAPES.split()}
    assert "http:" not in text
    return page


@pytest.mark.parametrize(
    "command",
    [
        "run bandit --set runs=3 --set steps=200",
        "run airfare --set runs=2 --set episodes=20",
        "sweep bandit --set runs=3 --set steps=200 --vary batch=1,2",
        "fit sample-offers",
    ],
)
def test_a_page_leads_with_the_finding_that_the_text_gives(cli, command):
    page = parsed(cli(f"{command} --format html").out)
    assert page.select_one(".lead").text in " ".join(cli(command).out.split())
    assert page.select("figure svg text")
    assert not page.select(".warning")


def test_users_text_stays_text(cli):
    settings = [f'title="{MARKUP}"', f'strategies={{"{MARKUP}"={{kind="greedy"}}}}', "runs=2"]
    page = parsed(cli("run bandit --format html", *(f"--set={each}" for each in settings)).out)
    assert page.h1.text == page.title.text == MARKUP
    assert MARKUP[:12] in page.svg.text


def test_a_page_of_unfinished_work_says_so():
    summary = summary_of("bandit", "runs=2", "steps=50")
    page = parsed(web.study_page(summary, Source("bandit"), "summary", "2 of 9 runs"))
    assert page.select_one(".warning").text == "PARTIAL RESULTS: stopped after 2 of 9 runs."
