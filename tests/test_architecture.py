import ast
import subprocess
import sys

import pytest

from tests.helpers import ROOT

INTERFACE = {"tui", "textual", "plotext", "rich", "typer"}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def test_the_engine_imports_no_interface_code():
    imported = {name for path in (ROOT / "engine").rglob("*.py") for name in imports_of(path)}
    assert "numpy" in imported
    assert not imported & INTERFACE


@pytest.mark.parametrize("command", ["--help", "list", "check airfare", "check bandit"])
def test_the_light_commands_import_nothing_heavy(command):
    script = (
        "import sys; from tui.cli import execute; execute(sys.argv[1:]); "
        "print({'numpy', 'numba', 'scipy', 'textual'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", script, *command.split()]
    assert subprocess.check_output(arguments, cwd=ROOT, text=True).endswith("set()\n")
