"""The keys of the live view, and the hints in its footer."""

from tui.live.session import Session
from tui.screens.page import COMMON_KEYS, SCROLL_KEYS, Key

KEYS = (
    Key("space", "play", "Space", "Play or pause"),
    Key("plus,equals_sign", "faster", "+ -", "Faster, slower"),
    Key("minus", "slower"),
    Key("right,l", "step(1)", "→ ← l h", "One step on, or back"),
    Key("left,h", "step(-1)"),
    Key("right_square_bracket", "jump(1)", "] [", "A flight or 100 customers"),
    Key("left_square_bracket", "jump(-1)"),
    Key("home", "start", "Home End", "The start, the end"),
    Key("end", "end"),
    Key("g", "go_to", "g", "Go to a step"),
    Key("m", "mark", "m M", "Mark; with a caption"),
    Key("M", "caption"),
    Key("n", "next(1)", "n N", "Next or previous mark"),
    Key("N", "next(-1)"),
    Key("enter", "enter", "Enter", "Next stop; offer a pick"),
    Key("r", "restart", "r R", "Restart; another run"),
    Key("R", "another_run"),
    Key("tab", "next_view(1)", "1…9 Tab", "Views"),
    Key("shift+tab", "next_view(-1)"),
    *(Key(str(number), f"view({number - 1})") for number in range(1, 10)),
    Key("down,j", "choose(1)", "↓ ↑ j k", "Strategy, policy or pick"),
    Key("up,k", "choose(-1)"),
    Key("p", "next_focus(1)", "p", "Next strategy or policy"),
    Key("v", "evaluator", "v x", "Next evaluator; next state"),
    Key("x", "state"),
    *SCROLL_KEYS,
    Key("e", "edit", "e E", "What if; undo all what-ifs"),
    Key("E", "unedit"),
    Key("P", "policy", "P", "Edit an airfare policy"),
    Key("y", "yourself", "y t", "Play yourself; show truth"),
    Key("t", "truth"),
    Key("b", "notable('best')", "b d w", "Best, median or worst run"),
    Key("d", "notable('median')"),
    Key("w", "notable('worst')"),
    Key("c", "cancel", "c", "Cancel or redo the study"),
    Key("S", "sweep", "S", "Sweep a setting"),
    Key("s", "save", "s", "Save or export"),
    *COMMON_KEYS,
)


def hints(session: Session) -> list[tuple[str, str]]:
    """The most useful first, since those that do not fit are left out."""
    airfare = session.run.scenario.study == "airfare"
    who = "policy" if airfare else "strategy"
    play = ("Space", "pause" if session.playback.playing else "play ")
    usual = [play, ("← →", "step"), ("+ -", "speed"), ("↑ ↓", who), *[("v", "evaluator")] * airfare]
    usual += [("n", "next mark"), ("e", "what if"), ("y", "play yourself"), ("s", "save")]
    if session.stop:
        usual = [("Enter", "next stop"), ("N", "back"), *usual[:2], ("Esc", "leave the tour")]
    elif session.view == "study":
        usual = [("b d w", "best, median, worst run"), ("p", who), ("↑ ↓", "scroll")]
        usual += [("s", "save"), ("S", "sweep")]
    elif session.run.interactive:
        truth = ("t", "reveal truth" if session.hidden else "hide truth")
        usual = [("↑ ↓", "pick"), ("Enter", "offer"), ("]", "keep offering")]
        if session.run.recorded or session.goal < session.run.length:
            usual = [("End", "your latest step"), ("← →", "step")]
        usual += [truth, ("p", who)]
        usual += [("s", "save"), ("Esc", "stop playing")]
    return [*usual, ("?", "help"), ("q", "quit")]
