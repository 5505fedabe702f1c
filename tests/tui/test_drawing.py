"""The canvas, scales and charts."""

import numpy as np
import pytest

from tests.helpers import plain_text
from tui.clicks import ACTION
from tui.draw import palette
from tui.draw.axes import Horizontal, growing_end
from tui.draw.canvas import Canvas
from tui.draw.chart import Series, Spans, chart
from tui.draw.marks import chip
from tui.draw.scales import Levels, Scale
from tui.draw.text import bold, line, rule, width_of, wrapped


def test_text_and_curves_keep_the_colour_beneath():
    canvas, (dark, bright) = Canvas(6, 2), palette.SEQUENTIAL[::4]
    canvas.paint(0, 0, np.array([[dark] * 6] * 3 + [[bright] * 6]))
    canvas.curve(np.array([0.0, 1.9]), np.array([0.1, 0.1]), palette.YELLOW)
    canvas.write(3, 0, "価xyz")
    canvas.on_click(0, 1, 3, 1, "inspect(7)")
    top, bottom = block = canvas.block()
    assert plain_text(block) == "⠉⠉ 価x\n▀▀▀▀▀▀"
    assert {piece.style.bgcolor.number for piece in top} == {dark}
    assert [piece.style.meta.get(ACTION) for piece in bottom] == ["inspect(7)", None]


def test_nothing_drawn_outside_a_canvas_changes_its_size():
    rng, canvas = np.random.default_rng(0), Canvas(12, 4)
    for x, y in rng.integers(-15, 20, (200, 2)).tolist():
        canvas.write(x, y, "words")
        canvas.put(y, x, chip("chip", palette.PINK))
        canvas.curve(*rng.uniform(-30, 30, (2, 3)), palette.GREY)
        canvas.curve(*rng.uniform(-30, 30, (2, 3)), None, thick=True)
    assert [width_of(row) for row in canvas.block()] == [12] * 4


def test_scales():
    colours = Scale.sequential(60).colour(np.array([-5, 0, 31, 60, np.inf, np.nan])).tolist()
    ramp = palette.SEQUENTIAL
    assert colours == [ramp[0], ramp[0], ramp[2], ramp[4], ramp[4], palette.PANEL]
    fares = np.array([-15, -12, -10, -8, -5, -3, 0, 3, 8, 12.0])
    steps = [palette.DIVERGING.index(c) for c in Levels.about_zero(fares).colour(fares)]
    assert steps == sorted(steps)
    assert np.sign(np.array(steps) - 5).tolist() == np.sign(fares).tolist()


@pytest.mark.parametrize("height", [4, 7, 20])
def test_every_line_is_named_in_the_order_of_its_end(height):
    xs = np.arange(9.0)
    series = [Series(xs, xs * (1 + n / 99), palette.ink(n), f"s{n}") for n in range(7)]
    band = Spans(xs, xs - 1, xs + 1, palette.ink(0), filled=True)
    text = plain_text(chart(78, height, Horizontal(0, 8), series, spans=[band]))
    places = [text.index(f"s{n}") for n in range(7)]
    assert places == sorted(places, reverse=True)


def test_little_of_a_growing_axis_is_future():
    assert all(at <= growing_end(at, 10**6, 1) <= 1.17 * at + 1 for at in range(1, 3000, 7))


def test_rules_and_paragraphs_keep_their_width_and_styles():
    assert plain_text([rule("Title", 14, "end")]) == "Title ──── end"
    assert plain_text([rule("Title", 8, "end")]) == "Title ──"
    rows = wrapped(line("one [two] ", bold("three four")), 15)
    assert plain_text(rows) == "one [two] three\nfour"
    assert rows[1][0].style.bold
