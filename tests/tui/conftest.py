from typing import NamedTuple

import pytest

from tui.cli import execute


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(command, *more):
        status = execute([*command.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run
