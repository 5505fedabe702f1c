from typing import NamedTuple

import pytest

from tui.cli import execute


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _no_worker(monkeypatch):
    """A test process soon has the compiler, and starting a worker for each view would be slow."""
    monkeypatch.setattr("tui.live.simulation.is_compiler_loaded", lambda: True)


@pytest.fixture
def cli(capsys):
    def run(command, *more):
        status = execute([*command.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run
