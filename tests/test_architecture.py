import ast
import graphlib
import re
import subprocess
import sys

import pytest

from tests.helpers import ROOT

INTERFACE = {"tui", "textual", "plotext", "rich", "typer"}
# Each part of the engine may import only those on earlier lines.
ENGINE_LAYERS = [
    {"errors", "arrays", "formatting"},
    {"files"},
    {"jit", "config", "storage"},
    {"experiment"},
    {"airfare", "bandit"},
    {"studies"},
    {"scenario"},
    {"recording", "fit"},
    {"api", "classroom"},
    {"gym"},
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("engine", "tui")
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(module):
    """Also those inside functions, and those for the type checker alone."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {module: set(imports_of(module)) for module in MODULES}
ENGINE = {module: names for module, names in IMPORTS.items() if module.startswith("engine.")}


def test_the_engine_imports_no_interface_code():
    imported = {name.split(".")[0] for names in ENGINE.values() for name in names}
    assert "numpy" in imported
    assert not imported & INTERFACE


def test_imports_have_no_circles():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= set(MODULES)


def test_shared_interface_code_knows_the_studies_only_through_their_table():
    studies = ("airfare", "bandit")
    # Commands name the study in messages, and logs of bookings belong to one study.
    knowing = {"tui.studies", "tui.cli.commands", "tui.reports.fit.bookings"}
    for module in MODULES.keys() - ENGINE.keys() - knowing:
        if not set(module.split(".")) & set(studies):
            text = MODULES[module].read_text("utf-8")
            assert not re.search(r"(engine|tui)\.(airfare|bandit)|scenario\.study\b", text), module


def test_the_engine_is_built_in_layers():
    height = {part: level for level, parts in enumerate(ENGINE_LAYERS) for part in parts}
    links = {
        (module.split(".")[1], name.split(".")[1])
        for module, names in ENGINE.items()
        for name in names & ENGINE.keys()
    }
    assert {(a, b) for a, b in links if a != b and height[a] <= height[b]} == set()


@pytest.mark.parametrize("command", ["--help", "list", "check airfare", "check bandit"])
def test_the_light_commands_import_nothing_heavy(command):
    script = (
        "import sys; from tui.cli import execute; execute(sys.argv[1:]); "
        "print({'numba', 'scipy', 'textual'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", script, *command.split()]
    assert subprocess.check_output(arguments, cwd=ROOT, text=True).endswith("set()\n")
