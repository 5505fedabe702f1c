"""What is sent to a terminal, read back by an emulator; and whether the colours can be read."""

import itertools
import os
import random
import subprocess
import sys

import numpy as np
import pyte
import pytest
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from tui.draw import palette
from tui.draw.palette import PAPER, TEXT, contrast, hex_of, in_light, style
from tui.draw.svg import svg
from tui.draw.text import fit
from tui.terminal import painter
from tui.terminal.colours import preferred_theme
from tui.terminal.encoding import Encoding
from tui.terminal.painter import Painter

THEMES = {"dark": lambda colour: colour, "light": in_light}
MAPS = (*palette.SEQUENTIAL, *palette.ERRORS, *palette.DIVERGING)


def random_row(luck, width):
    def piece():
        front, back = (luck.choice([None, *palette.VARIANTS]) for _ in range(2))
        extra = Style(underline=luck.random() < 0.1, reverse=luck.random() < 0.1)
        words = "".join(luck.choices("ab  ─⠒" + "価" * (luck.random() < 0.1), k=luck.randint(1, 9)))
        return Segment(words, style(front, back, luck.random() < 0.3) + extra)

    return fit([piece() for _ in range(luck.randint(0, 6))], width)


def shown(frame, encoding, width=20):
    screen = pyte.Screen(width, len(frame))
    pyte.Stream(screen).feed(Painter(encoding).paint([fit(row, width) for row in frame], width))
    return screen


@pytest.mark.parametrize("theme", THEMES)
def test_the_terminal_ends_up_showing_each_frame(theme):
    luck, width, height = random.Random(1), 30, 5
    screen, brush = pyte.Screen(width, height), Painter(Encoding(theme=theme))
    stream, frame = pyte.Stream(screen), [random_row(luck, width) for _ in range(height)]
    for _ in range(150):
        row = luck.randrange(height)
        kept = Segment.adjust_line_length(frame[row], luck.randrange(width))
        frame[row] = fit(kept + random_row(luck, width), width)
        stream.feed(brush.paint(frame, width))
        for y, content in enumerate(frame):
            cells = [screen.buffer[y][x] for x in range(width) if screen.buffer[y][x].data]
            wanted = [(char, look) for text, look, _ in content for char in text]
            for cell, (char, look) in zip(cells, wanted, strict=True):
                look = look or Style()
                pair = [look.color.number if look.color else TEXT]
                pair += [look.bgcolor.number if look.bgcolor else PAPER]
                front, back = (
                    hex_of(THEMES[theme](c))[1:] for c in pair[:: -1 if look.reverse else 1]
                )
                assert (cell.data, cell.bg, cell.underscore) == (char, back, bool(look.underline))
                assert char == " " or (cell.fg, cell.bold) == (front, bool(look.bold))


def test_unasked_frames_keep_to_the_budget(monkeypatch):
    now, luck, sent = [0.0], random.Random(2), 0
    monkeypatch.setattr(painter.time, "monotonic", lambda: now[0])
    brush = Painter(Encoding())
    for _ in range(300):
        now[0] += 1 / 30
        if brush.has_room:
            frame = [random_row(luck, 60) for _ in range(12)]
            sent += len(brush.paint(frame, 60).encode())
    assert 0.8 < sent / now[0] / painter.BYTES_A_SECOND < 1.05
    assert brush.paint(frame, 60) == ""


def test_a_widgets_colour_becomes_the_nearest_of_256():
    cell = shown([[Segment("x", Style(color="#5eb0fe", bgcolor="#131313"))]], Encoding()).buffer[0][
        0
    ]
    assert (cell.fg, cell.bg) == ("5fafff", "121212")


@pytest.mark.parametrize("colours", [16, 0])
def test_with_few_colours_maps_are_shaded_and_selections_reversed(colours):
    ramp = [Segment(" ", style(colour, colour)) for colour in palette.SEQUENTIAL]
    screen = shown(
        [ramp, [Segment("x", style(PAPER, palette.BLUE)), Segment("y")]], Encoding(colours)
    )
    assert screen.display[0].strip() == "·∶░▒▓"
    assert [screen.buffer[1][x].reverse for x in (0, 1)] == [True, False]


@pytest.mark.parametrize("theme", THEMES)
def test_text_has_the_contrast_that_wcag_asks_for(theme):
    def ratio(front, back):
        return contrast(THEMES[theme](front), THEMES[theme](back))

    assert contrast(16, 231) == pytest.approx(21)
    for colour in (TEXT, palette.GREY, palette.RED, *palette.SERIES):
        assert ratio(colour, PAPER) >= 4.5, colour
    for colour in (TEXT, palette.GREY, palette.BLUE):
        assert ratio(colour, palette.BAR) >= 4.5, colour
    for colour in (*MAPS, *palette.SERIES):
        assert ratio(palette.text_on(colour), colour) >= 4.5, colour
    assert ratio(palette.SLATE, PAPER) >= 3


def test_printed_colours_read_on_black_and_on_white():
    for colour in (palette.GREY, palette.RED, *palette.SERIES):
        printed = palette.VARIANTS[colour].printed
        assert min(contrast(printed, 16), contrast(printed, 231)) >= 3, colour
    assert "48;" not in Encoding().text([[Segment("x", palette.ACCENT), Segment("y")]])


# Linear RGB as dichromats see it, after Viénot, Brettel and Mollon (1999).
PROTAN = [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]]
DEUTAN = [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]]


@pytest.mark.parametrize("eye", [PROTAN, DEUTAN], ids=["protan", "deutan"])
@pytest.mark.parametrize("theme", THEMES)
def test_colours_that_mean_opposites_differ_without_red_or_green(theme, eye):
    def seen(colour):
        linear = np.array(Color.from_ansi(THEMES[theme](colour)).get_truecolor().normalized) ** 2.2
        return np.clip(eye @ linear, 0, 1) ** (1 / 2.2)

    pairs = [(palette.YELLOW, palette.PINK), (palette.TEAL, palette.ORANGE), palette.SERIES[:2]]
    pairs += [(ramp[1], ramp[-2]) for ramp in (palette.ERRORS, palette.DIVERGING)]
    for one, other in pairs:
        assert np.linalg.norm(seen(one) - seen(other)) > 0.25, (one, other)
    lightness = [palette.luminance(THEMES[theme](colour)) for colour in palette.SEQUENTIAL]
    assert len({a < b for a, b in itertools.pairwise(lightness)}) == 1


@pytest.mark.parametrize(
    ("named", "reported", "theme"),
    [("", "", "dark"), ("", "0;15", "light"), ("dark", "0;15", "dark"), ("light", "15;0", "light")],
)
def test_choosing_a_theme(monkeypatch, named, reported, theme):
    monkeypatch.setenv("PRICELAB_THEME", named)
    monkeypatch.setenv("COLORFGBG", reported)
    assert preferred_theme() == theme
    (painter := Painter(Encoding())).switch_theme()
    assert painter._encoding.theme != theme


@pytest.mark.parametrize(("lang", "plain"), [("C", True), ("C.UTF-8", False)])
def test_the_c_locale_gets_ascii(lang, plain):
    code = "import sys, tui.terminal.encoding as e; print(e.Encoding.of(sys.stdout).ascii_only)"
    variables = {k: v for k, v in os.environ.items() if not k.startswith("LC_")} | {"LANG": lang}
    said = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert said.strip() == str(plain)


def test_a_picture_keeps_its_backgrounds():
    picture = svg([[Segment("▀", style(palette.BLUE, palette.ORANGE))]])
    assert hex_of(palette.BLUE) in picture
    assert hex_of(palette.ORANGE) in picture
