"""How Textual's widgets look. All is in the dark theme; the painter recolours it."""

from textual.theme import BUILTIN_THEMES, Theme

from tui.draw.palette import BAR, BLUE, GREY, LINE, ORANGE, PANEL, PAPER, RED, TEXT, hex_of

_VARIABLES = {
    "bar": BAR,
    "dialog": PANEL,
    "rule": LINE,
    "faint": GREY,
    "block-cursor-foreground": PAPER,
    "block-cursor-background": BLUE,
    "block-cursor-blurred-background": BLUE,
    "footer-background": BAR,
    "footer-item-background": BAR,
    "footer-key-background": BAR,
    "footer-key-foreground": BLUE,
    "footer-description-background": BAR,
    "footer-description-foreground": GREY,
    "scrollbar": LINE,
    "scrollbar-background": PAPER,
}
THEME = Theme(
    "pricelab",
    primary=hex_of(BLUE),
    warning=hex_of(ORANGE),
    error=hex_of(RED),
    foreground=hex_of(TEXT),
    background=hex_of(PAPER),
    ansi=True,  # no blending, so that every colour is one of the palette's
    variables=BUILTIN_THEMES["ansi-dark"].variables
    | {name: hex_of(colour) for name, colour in _VARIABLES.items()},
)

CSS = """
Screen { overflow: hidden hidden; }
VerticalScroll, OptionList { scrollbar-size: 0 1; }
VerticalScroll { scrollbar-gutter: stable; }
OptionList, OptionList:focus {
    border: none; padding: 0; background: transparent; background-tint: transparent;
    text-wrap: nowrap; text-overflow: ellipsis;
}
OptionList > .option-list--option-highlighted { color: $background; background: $primary; }
OptionList > .option-list--option-hover { background: transparent; }
OptionList > .option-list--option-disabled { color: $primary; }
Input, Input:focus {
    border: round $rule; padding: 0 1;
    border-title-color: $foreground; border-subtitle-color: $faint;
    background: $dialog; background-tint: transparent;
}
Input > .input--cursor { color: $background; background: $foreground; }
Input > .input--selection { color: $background; background: $primary; }
Input > .input--placeholder { color: $faint; text-style: none; }

#heading { height: 1; padding: 0 1; background: $bar; }
#notice { display: none; max-height: 4; padding: 0 1; color: $warning; }

Dialog { align: center middle; }
#box {
    width: 88; max-width: 98%; height: auto; max-height: 92%; padding: 0 1;
    background: $dialog;
    border: round $primary; border-title-style: bold; border-subtitle-color: $faint;
}
Question #box { width: 70; padding: 1 2; }
Help #box { width: 118; }
Palette { align: center top; }
Palette #box { margin-top: 2; width: 76; }
#box, #box OptionList { scrollbar-background: $dialog; }
#words { margin-bottom: 1; max-height: 3; }
#hint { height: 3; padding: 0 1; color: $faint; }
CaptionForm #hint { height: 5; }
#problem { display: none; max-height: 6; padding: 0 1; color: $error; }

Home Horizontal { height: 1fr; }
Home OptionList { width: 21; height: 100%; margin-top: 1; }
Home.-wide OptionList, Home.-widest OptionList {
    width: 46; margin: 1 1; padding-right: 1; border-right: solid $rule;
}
Home.-widest OptionList { width: 58; }
Home Canvas { width: 1fr; }
"""
