"""The compile cache is only a cache: no fault in it, and no edit, changes a result."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

CONSTANTS = "SHARE = 2\n"
RULES = """
from typing import NamedTuple

import constants
from engine.config.registry import Algorithm
from engine.jit.compiling import jitable, kernel, record


class Shop(NamedTuple):
    score: int

    @jitable
    def size(self):
        return self.score * constants.SHARE


class Plain(Algorithm):
    kind: str = "plain"

    @jitable
    def score(self, shop):
        return shop.size()


class Scaled(Plain):
    c: float = 10

    @property
    def doubled(self) -> float:
        return 2 * self.c

    @jitable
    def score(self, shop):
        return self.doubled * shop.size()


@kernel
def loop(rule, shop):
    return rule.score(shop) + shop.score
"""
LAUNCH = """
import sys
import rules
from numba.core import event
exec(sys.argv[1])
with event.install_recorder("numba:compile") as compiles:
    results = [rules.loop(rules.record(r()), rules.Shop(1)) for r in (rules.Plain, rules.Scaled)]
print(*results, "compiled" if compiles.buffer else "cached")
"""


def start(cache="cache", first="pass"):
    env = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(ROOT)}
    arguments = [sys.executable, "-B", "-c", LAUNCH, first]
    return subprocess.Popen(arguments, env=env, stdout=subprocess.PIPE, text=True)


def launch(**options):
    return start(**options).communicate()[0].strip()


@pytest.fixture(autouse=True)
def _sources():
    Path("constants.py").write_text(CONSTANTS)
    Path("rules.py").write_text(RULES)


def test_launches_at_once_then_damage_cost_only_a_recompile():
    crowd = [start() for _ in range(3)]
    assert {tuple(each.communicate()[0].split()[:2]) for each in crowd} == {("3", "41.0")}
    one, other = Path("cache/kernels").iterdir()
    one.write_bytes(b"")
    other.write_bytes(other.read_bytes()[:-9] + b"scribbled")
    assert [launch(), launch()] == ["3 41.0 compiled", "3 41.0 cached"]


def test_an_upgrade_while_running_leaves_no_stale_code():
    upgrade = "open('constants.py', 'w').write('SHARE = 3')"
    assert [launch(first=upgrade), launch()] == ["3 41.0 compiled", "4 61.0 compiled"]


def test_with_nowhere_to_write_nothing_is_written():
    assert launch(cache="rules.py/cache") == "3 41.0 compiled"
    assert sorted(path.name for path in Path().iterdir()) == ["constants.py", "rules.py"]


def test_a_full_quota():
    quota = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert launch(first=quota) == "3 41.0 compiled"
    assert list(Path("cache/kernels").iterdir()) == []
