"""The keys of the live view, and the hints in its footer."""

from tui.live.session import Session
from tui.screens.keys import COMMON_KEYS, Hint, Key

KEYS = (
    Key("space", "play", "Play or pause"),
    Key("plus,equals_sign", "faster", "Faster"),
    Key("minus", "slower", "Slower"),
    Key("right,l", "step(1)", "Step on"),
    Key("left,h", "step(-1)", "Step back"),
    Key("right_square_bracket", "jump(1)", "Jump on"),
    Key("left_square_bracket", "jump(-1)", "Jump back"),
    Key("home", "start", "Go to the start"),
    Key("end", "end", "Go to the end"),
    Key("g", "go_to", "Go to a step"),
    Key("r", "restart", "Restart"),
    Key("R", "another_run", "Another run"),
    Key("tab", "next_view(1)", "Next view; or 1 to 9"),
    Key("shift+tab", "next_view(-1)"),
    *(Key(str(number), f"view({number - 1})") for number in range(1, 10)),
    Key("down,j", "choose(1)", "Next in focus, or pick"),
    Key("up,k", "choose(-1)", "Previous in focus"),
    Key("p", "next_focus(1)", "Next strategy or policy"),
    Key("v", "evaluator", "Next evaluator"),
    Key("x", "state", "Select a state or price"),
    Key("o", "layer", "Colour the map otherwise"),
    Key("i", "inspect", "Inspect a state or price"),
    Key("pagedown", "scroll_by(1.0)", "Scroll down"),
    Key("pageup", "scroll_by(-1.0)", "Scroll up"),
    Key("m", "mark", "Mark or unmark this step"),
    Key("M", "caption", "Mark with a caption"),
    Key("L", "marks", "List marks; save a tour"),
    Key("n", "next(1)", "Next mark"),
    Key("N", "next(-1)", "Previous mark"),
    Key("enter", "enter", "Next stop; offer a pick"),
    Key("e", "edit", "What if: change settings"),
    Key("a", "add", "Add an algorithm"),
    Key("A", "remove", "Remove a contender"),
    Key("u", "undo(-1)", "Undo a what-if"),
    Key("U", "undo(1)", "Redo a what-if"),
    Key("E", "unedit", "Undo all what-ifs"),
    Key("vertical_line", "compare", "Side by side, or one"),
    Key("P", "policy", "Edit a policy"),
    Key("y", "yourself", "Play yourself"),
    Key("t", "truth", "Show or hide the truth"),
    Key("b", "notable('best')", "Best run of the study"),
    Key("d", "notable('median')", "Median run of the study"),
    Key("w", "notable('worst')", "Worst run of the study"),
    Key("c", "cancel", "Cancel or redo the study"),
    Key("S", "sweep", "Sweep a setting"),
    Key("s", "save", "Save or export"),
    *COMMON_KEYS,
)


def hints(session: Session) -> list[Hint]:
    who, run, save = session.presentation.contender, session.run, Hint("s", "save")
    moving = [Hint("space", "play/pause"), Hint("right,left", "step")]
    if slide := session.slide:
        onward = "answer" if slide.asks else "play on" if slide.plays_on else "next stop"
        return [Hint("enter", onward), Hint("N", "back"), Hint("escape", "leave"), *moving]
    if session.awaits_next_caption:
        back = [Hint("escape", "your what-ifs")] * (session.versions.borrowed is not None)
        return [moving[0], Hint("enter", "next caption"), *back, Hint("L", "marks")]
    if session.view == "study":
        notable = Hint("b,d,w", "best, median, worst run")
        return [notable, Hint("p", who), Hint("down,up", "scroll"), save, Hint("S", "sweep")]
    if run.interactive:
        playing = [Hint("down,up", "pick"), Hint("enter", "offer")]
        playing.append(Hint("right_square_bracket", "keep offering"))
        if run.recorded or session.goal < len(session.choices):
            playing = [Hint("end", "your latest step"), moving[1]]
        truth = Hint("t", "reveal truth" if session.hidden else "hide truth")
        return [*playing, truth, Hint("p", who), save, Hint("escape", "stop playing")]
    return [
        *moving,
        Hint("down,up", who),
        Hint("plus,minus", "speed"),
        *[Hint("v", "evaluator")] * bool(session.evaluator),
        *[Hint("o", "colour")] * bool(session.presentation.layers),
        Hint("i", "inspect"),
        Hint("e", "what if"),
        Hint("n", "next mark"),
        Hint("vertical_line", "side by side"),
        Hint("y", "play yourself"),
        save,
    ]
